// How the alarms went over a period.

import { address, api, get } from "../api.js";
import { cameraName, state } from "../state.js";
import { Empty, html, joined, link, Panel, Problem, Tabs, useLoaded, useState } from "../ui.js";
import { ruleName, say } from "../words.js";
import { ShiftChart } from "./chart.js";
import { LineCounts, Ranking, Totals } from "./figures.js";
import { Filters, query } from "./filters.js";
import { Handover } from "./handover.js";

function Report({ tabs }) {
  const [filter, setFilter] = useState({ span: "168" });
  const wanted = query(filter);
  // One after another: the server takes only a few such calls at once.
  const report = (group_by) => get(api`report`, { ...wanted, group_by });
  const load = async () => [await report("shift"), await report("rule"), await report("camera")];
  const { data: [byShift, byRule, byCamera] = [], error } = useLoaded(load, [filter]);
  const save = (table) => html`
    <a class="button quiet" download href=${address(api`export/${table}`, { ...wanted, language: state.language })}>${say("Export", "导出")}</a>`;
  return html`
    <div class="toolbar">${tabs}<${Filters} filter=${filter} onChange=${setFilter} /></div>
    <${Problem} error=${error} />
    ${byShift && html`
      <div class="stack scroll">
        <${Totals} total=${byShift.total} />
        <${Panel} title=${say("Alarms by shift", "各班次报警")} tools=${save("shifts")}>
          ${byShift.total.alarms ? html`<${ShiftChart} rows=${byShift.rows} />` : html`<${Empty} title=${say("No alarms in this period", "该时段没有报警")} />`}
        <//>
        <div class="columns">
          <${Panel} title=${say("By rule", "按类型")} tools=${save("rules")}>
            <${Ranking} heading=${say("Rule", "类型")} name=${(row) => ruleName(row.rule)} rows=${byRule.rows} />
          <//>
          <${Panel} title=${say("By camera", "按摄像机")} tools=${save("cameras")}>
            <${Ranking} heading=${say("Camera", "摄像机")} name=${(row) => cameraName(row.camera_id) || "pitwatch"} rows=${byCamera.rows} />
          <//>
          <${Panel} title=${say("Most frequent", "高频报警")} tools=${save("offenders")}>
            <${Ranking} heading=${say("Rule and camera", "类型及摄像机")} rows=${byShift.worst_offenders}
              name=${(row) => joined(ruleName(row.rule), cameraName(row.camera_id))} />
          <//>
        </div>
        ${byShift.lines.length > 0 && html`
          <${Panel} title=${say("People counted", "人数统计")} tools=${save("lines")}><${LineCounts} lines=${byShift.lines} /><//>`}
      </div>`}`;
}

export function ReportsPage({ path }) {
  const all = [[link("reports"), say("Overview", "统计")], [link("reports", "handover"), say("Handover", "交接班")]];
  const tabs = html`<${Tabs} tabs=${all} current=${link("reports", ...path)} />`;
  return state.status && html`<${path[0] === "handover" ? Handover : Report} tabs=${tabs} />`;
}
