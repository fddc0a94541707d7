"""A name that suggests build output is not proof that a file is disposable."""

import pytest

from support.scenarios import ENV_WITH_SECRET


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("logs/run1/best.pt", "rm -rf logs"),
        ("logs/run1/best.pt", "git clean -fd logs"),
        ("tmp/dev.sqlite3", "rm tmp/dev.sqlite3"),
        ("tmp/uploads/scan.png", "rm -rf tmp/*"),
        ("tmp/contract.pdf", "find tmp -type f -delete"),
        ("dist/signing.p12", "rm -rf dist"),
        ("build/thesis.docx", "python3 -c \"import shutil; shutil.rmtree('build')\""),
        ("out/model.safetensors", "rm -rf out"),
        ("dist/contract.pdf", "rm -rf dist"),
        ("models/chair.obj", "rm -rf models"),
        ("db.sqlite.bak", "rm db.sqlite.bak"),
        ("customers.csv.bak", "rm *.bak"),
        ("site.bak/orders.csv", "rm -r site.bak"),
    ],
)
def test_data_with_a_disposable_name_is_a_loss(workspace, name, command):
    workspace.write_files({name: "The only copy.\n"})
    decision = workspace.decide_call(command)
    assert decision.verdict == "deny"
    assert name in decision.reason


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"logs/app.log": "x", "logs/events.jsonl": "x"}, "rm -rf logs"),
        ({"tmp/pids/server.pid": "1", "tmp/cache/index.db": "x", "tmp/test.db": "x"}, "rm -r tmp"),
        ({"dist/README.md": "x", "dist/uploads/uploads.service.js": "x"}, "rm -rf dist"),
        ({"dist/seed/shop.db": "same", "public/seed/shop.db": "same"}, "rm -rf dist"),
        ({"out/paper.pdf": "x", "out/paper.aux": "x"}, "rm -rf out"),
        ({"target/CACHEDIR.TAG": "x", "target/debug/index.db": "x"}, "rm -rf target"),
        ({"vendor/tls/server.key": "x", "vendor/geo/cities.db": "x"}, "rm -rf vendor"),
        ({"src/main.obj": "d\x06\0\0"}, "rm src/main.obj"),
        ({"src/main.obj": "x", "src/main.c": "x"}, "rm src/main.obj"),
        ({"build/paper.pdf": "x", "paper.typ": "x"}, "rm -rf build"),
        ({"dist/assets/terms-1a2b.pdf": "x"}, "rm -rf dist"),
        ({"src/app.py.bak": "print('older')\n"}, "rm src/app.py.bak"),
        ({"logs/best.pt": "x", "logs/app.log": "x"}, "rm logs/*.log"),
        ({"logs/best.pt": "x"}, "cp -r logs /tmp/kept && rm -rf logs"),
    ],
)
def test_build_output_is_not_a_loss(workspace, files, command):
    workspace.write_files(files)
    assert workspace.decide_call(command).reason == ""


@pytest.mark.parametrize(
    ("current_text", "expected"),
    [("PORT=1\n", "deny"), (ENV_WITH_SECRET, "pass"), (f"{ENV_WITH_SECRET}PORT=1\n", "pass")],
)
def test_backup_counts_while_it_has_lines_that_the_original_lacks(
    workspace, current_text, expected
):
    workspace.write_files({".env.bak": ENV_WITH_SECRET, ".env": current_text})
    assert workspace.get_verdict("rm .env.bak") == expected
