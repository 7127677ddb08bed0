// What an operator can do, and the questions that each asks.

import { api, post, send } from "../api.js";
import { noteAnswer, refresh } from "../live.js";
import { state } from "../state.js";
import { duration } from "../time.js";
import { ask, attempt, Field, html, joined, Select, toast } from "../ui.js";
import { labelName, ruleName, say } from "../words.js";
import { place, title } from "./order.js";

const SPANS_S = [900, 1800, 3600, 7200, 14_400, 28_800, 43_200, 86_400];

const reasonField = (label = say("Reason", "原因")) =>
  html`<${Field} label=${label}><input name="reason" maxlength="500" autocomplete="off" autofocus required /><//>`;

function spanField(limitS, ...others) {
  const spans = [...SPANS_S.filter((seconds) => seconds < limitS), ...(limitS < Infinity ? [limitS] : [])];
  const choices = [...others, ...spans.map((seconds) => [seconds, duration(seconds)])];
  return html`
    <${Field} label=${say("For", "时长")}>
      <${Select} name="duration_s" choices=${choices} initial=${others.length ? "" : Math.min(3600, limitS)} />
    <//>`;
}

async function command(path, body) {
  const { alarm } = await post(path, body);
  noteAnswer(alarm);
  return alarm;
}

export const acknowledge = (alarm, done) => attempt(command(api`alarms/${alarm.id}/acknowledge`).then(done));

const mark = (alarm, verdict, comment) => command(api`alarms/${alarm.id}/mark`, { verdict, comment });

export const markTrue = (alarm, done) => attempt(mark(alarm, "VERDICT_TRUE", "").then(done));

export function markFalse(alarm, done) {
  ask({
    title: say("Mark as a false alarm", "标记为误报"),
    note: joined(title(alarm), place(alarm)),
    fields: html`
      <${Field} label=${say("What was it really? (optional)", "实际情况（选填）")}>
        <input name="comment" maxlength="500" autocomplete="off" autofocus />
      <//>`,
    confirm: say("Mark false", "标记误报"),
    submit: ({ comment }) => mark(alarm, "VERDICT_FALSE", comment).then(done),
  });
}

export function shelve(alarm) {
  ask({
    title: joined(say("Shelve", "搁置"), title(alarm), place(alarm)),
    note: say("This rule will not alarm on this camera until the time is up.", "到期前，该摄像机的此项规则不再报警。"),
    fields: [reasonField(), spanField(state.status?.max_shelf_s ?? 3600)],
    confirm: say("Shelve", "搁置"),
    submit: ({ reason, duration_s }) =>
      post(api`alarms/${alarm.id}/shelve`, { reason, duration_s: Number(duration_s) }).then(refresh),
  });
}

const startOverride = (kind, camera, { duration_s, ...values }) =>
  post(api`overrides`, { kind, camera_id: camera.id, ...values, duration_s: Number(duration_s) || undefined }).then(refresh);

export function takeOutOfService(camera) {
  const rules = camera.rules.flatMap((rule) => {
    const keys = camera.rule_keys.filter((key) => key.rule === rule);
    return keys.length ? keys : [{ rule }];
  });
  const choices = [
    ["", say("The whole camera", "整台摄像机")],
    ...rules.map(({ rule, label, zone }, n) => [n, joined(ruleName(rule), label && labelName(label), zone)]),
  ];
  ask({
    title: joined(say("Out of service", "停用"), camera.name),
    note: say("It will not alarm until it is put back.", "恢复前不再报警。"),
    fields: [
      reasonField(),
      html`<${Field} label=${say("What", "范围")}><${Select} name="what" choices=${choices} /><//>`,
      spanField(Infinity, ["", say("Until it is put back", "直至手动恢复")]),
    ],
    confirm: say("Take out of service", "停用"),
    submit: ({ what, ...values }) => startOverride("OVERRIDE_KIND_OUT_OF_SERVICE", camera, { ...rules[what], ...values }),
  });
}

export function permitHotWork(camera) {
  ask({
    title: joined(say("Hot-work permit", "动火作业许可"), camera.name),
    note: say("Fire and smoke in this zone will be only notices.", "该区域内的明火和烟雾仅作提示。"),
    fields: [
      reasonField(say("Permit number and work", "许可编号及作业内容")),
      html`<${Field} label=${say("Zone", "区域")}><${Select} name="zone" choices=${camera.zones.map((zone) => [zone, zone])} /><//>`,
      spanField(state.status?.max_permit_s ?? 3600),
    ],
    confirm: say("Start the permit", "开始作业"),
    submit: (values) => startOverride("OVERRIDE_KIND_PERMIT", camera, values),
  });
}

export const endOverride = (override) => attempt(send("DELETE", api`overrides/${override.id}`).then(refresh));

export function acceptView(cameraId) {
  ask({
    title: say("Accept the new view", "确认新视角"),
    note: say("Do this only if the zones still lie where they should.", "请先确认各区域仍在正确位置。"),
    confirm: say("Accept", "确认"),
    submit: () => post(api`cameras/${cameraId}/accept-view`).then(() => toast(say("The view was accepted", "已确认新视角"))),
  });
}

export function clearStop(stop) {
  ask({
    title: joined(say("Withdraw the stop request", "撤销停机请求"), stop.name),
    note: say("This starts nothing. Make sure that the place is safe first.", "此操作不会启动任何设备。请先确认现场安全。"),
    fields: reasonField(),
    confirm: say("Withdraw", "撤销"),
    submit: (values) => post(api`stops/${stop.name}/clear`, values).then(refresh),
  });
}
