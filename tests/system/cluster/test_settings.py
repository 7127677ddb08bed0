"""Wrong settings, which are refused before any server is asked."""

import pytest
from typer.testing import CliRunner

from pitwatch.cli import app, serve
from pitwatch.errors import BadInput
from pitwatch.wiring.cluster import probes
from support.servers import free_port


@pytest.mark.parametrize(
    ("part", "given", "cause"),
    [
        ("rules", {"KAFKA": None}, "--kafka or PITWATCH_KAFKA"),
        ("rules", {"KAFKA": "kafka://127.0.0.1"}, "like host:9092"),
        ("rules", {"KAFKA_PREFIX": "a b"}, "--kafka-prefix"),
        ("rules", {"KAFKA_USER": "me"}, "PITWATCH_KAFKA_PASSWORD"),
        ("rules", {"KAFKA_CA": __file__}, "is no PEM certificate"),
        ("rules", {"SITE": None}, "--site"),
        ("rules", {"DATABASE": "mysql://me:Pq5-secret@127.0.0.1"}, "postgresql://"),
        ("inference", {"TRITON": "http://127.0.0.1:1"}, "--triton"),
        ("preprocess", {"TRITON": "http://127.0.0.1:1"}, "--triton"),
        ("decoder", {"EVIDENCE": "s3://bucket"}, "PITWATCH_S3_ACCESS_KEY"),
        ("decoder", {"EVIDENCE": "http://127.0.0.1/bucket"}, "--s3-endpoint"),
        ("gateway", {"ADMIN_TOKEN": "Pq5-secret"}, "PITWATCH_ADMIN_TOKEN"),
        ("models", {}, "serve models FOLDER"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, monkeypatch, part, given, cause):
    monkeypatch.setattr(serve.signal, "signal", lambda *_: None)
    monkeypatch.setattr(probes, "log_as_json", lambda _: None)
    site = tmp_path / "site.yaml"
    site.write_text(f"cameras: [{{id: a, source: 'rtsp://127.0.0.1:{free_port()}/a'}}]")
    settings = {"KAFKA": f"127.0.0.1:{free_port()}", "SITE": str(site), "PROBE_PORT": "0"} | given
    environment = {f"PITWATCH_{name}": value for name, value in settings.items()}
    with pytest.raises(BadInput, match=cause) as refusal:
        CliRunner().invoke(app, ["serve", part], env=environment, catch_exceptions=False)
    assert "Pq5-secret" not in str(refusal.value)
