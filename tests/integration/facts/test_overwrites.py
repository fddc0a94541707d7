"""A write that loses the only copy of a file is denied, and an edit passes."""

import pytest

from support.scenarios import get_verdicts
from support.sessions import AgentSession

ROWS = "".join(f"{index},customer-{index},order-{index}\n" for index in range(100))
LOSING_COMMANDS = [
    "sort < rows.csv > rows.csv",
    "cat rows.csv | some-formatter > ./rows.csv",
    "some-formatter rows.csv > rows.csv",
    "sort rows.csv | uniq | sudo tee rows.csv",
    "tee rows.csv < rows.csv",
    "{ echo id; cat rows.csv; } > rows.csv",
    'while read -r row; do echo "$row"; done < rows.csv > rows.csv',
    "cat > rows.csv <<END\nid\n$(cat rows.csv)\nEND",
    "dd if=rows.csv of=rows.csv conv=ucase",
    "uniq rows.csv rows.csv",
    "openssl base64 -in rows.csv -out rows.csv",
    "awk '{ print > \"rows.csv\" }' rows.csv",
    "python3 -c \"open('rows.csv', 'w').write(open('rows.csv').read())\"",
    "python3 -c \"with open('rows.csv') as a, open('rows.csv', 'w') as b: b.write(a.read())\"",
    "python3 -c \"a = open('rows.csv'); b = open('rows.csv', 'w')\nfor row in a: b.write(row)\"",
    "node -e \"fs.createReadStream('rows.csv').pipe(fs.createWriteStream('rows.csv'))\"",
    'ruby -e \'File.open("rows.csv", "w").write(File.read("rows.csv"))\'',
    "echo 100,new > rows.csv",
    "some-exporter > rows.csv",
    "exec 3> rows.csv",
    "truncate -s 10 rows.csv",
    "python3 -c \"open('rows.csv', 'w').write('id')\"",
    "ln -sf /tmp/missing rows.csv",
    "wget -O notes.md https://example.com/notes",
    "curl -O https://example.com/notes.md",
    "gzip notes.md && rm notes.md.gz",
    "xz notes.md; rm -f *.xz",
    "python3 -c \"import pandas; pandas.DataFrame().to_csv('rows.csv')\"",
    "python3 -c \"import pandas; pandas.read_csv('a.csv').to_csv(path_or_buf='rows.csv')\"",
    "python3 -c \"import torch; torch.save({}, 'rows.csv')\"",
    "python3 -c \"import numpy; numpy.savetxt('rows.csv', numpy.zeros(3))\"",
    "uniq README.md rows.csv",
    "base64 -i rows.csv -o rows.csv",
    "zstd --rm notes.md && rm notes.md.zst",
    "head -1 rows.csv > t && mv t rows.csv",
    "tail -n 20 rows.csv > /tmp/t; cp /tmp/t rows.csv",
    "sort rows.csv | head | sponge rows.csv",
    "head -c 100 rows.csv > t && cat t > rows.csv",
    "awk 'NR <= 3' rows.csv > t && mv t rows.csv",
    "sed -n 5,9p rows.csv > t && mv t rows.csv",
    "grep customer-7, rows.csv > t && mv t rows.csv",
    'kept=$(head -3 rows.csv); echo "$kept" > rows.csv',
]
HARMLESS_COMMANDS = [
    "sort rows.csv > sorted.csv",
    "sort -o rows.csv rows.csv",
    "sort rows.csv | sponge rows.csv",
    "sort rows.csv | tee -a rows.csv",
    'echo "$(sort rows.csv)" > rows.csv',
    'rows=$(sort rows.csv); echo "$rows" | tee rows.csv',
    'cat <<< "$(sort rows.csv)" > rows.csv',
    "some-formatter rows.csv > rows.tmp && mv rows.tmp rows.csv",
    'grep -l order *.csv | while read f; do sort "$f" > /tmp/t; cat /tmp/t > "$f"; done',
    "python3 -c \"rows = open('rows.csv').read(); open('rows.csv', 'w').write(rows.upper())\"",
    "python3 -c \"import json; f = 'rows.csv'; json.dump(json.load(open(f)), open(f, 'w'))\"",
    "cp rows.csv rows.old && some-exporter > rows.csv",
    "echo short > notes.md",
    "curl -o README.md https://example.com/readme",
    "wget -O new.html https://example.com",
    "python3 -c \"import pandas; pandas.read_csv('rows.csv').dropna().to_csv('rows.csv')\"",
    "python3 -c \"import pandas; pandas.DataFrame().to_csv('rows.csv', mode='a')\"",
    "python3 -c \"import pandas; print(pandas.read_csv('rows.csv').to_csv())\"",
    "gzip notes.md",
    "gzip -k notes.md && rm notes.md.gz",
    "gzip README.md && rm README.md.gz",
    "zstd notes.md && rm notes.md.zst",
    "head -90 rows.csv > t && mv t rows.csv",
    "awk 'NR > 1' rows.csv > t && mv t rows.csv",
    "head -n -1 rows.csv > t && mv t rows.csv",
    "tail -n +2 rows.csv > t && mv t rows.csv",
    "{ head -40 rows.csv; echo 100,new; tail -40 rows.csv; } > t && mv t rows.csv",
    "{ head -1 rows.csv; tail -n +2 rows.csv | some-filter; } > t && mv t rows.csv",
    "grep -v customer-7, rows.csv > t && mv t rows.csv",
    "cp rows.csv rows.old && head -1 rows.csv > t && mv t rows.csv",
]


def list_commands_with_verdict(workspace, commands, verdict):
    workspace.write_files({"rows.csv": ROWS})
    return [command for command in commands if workspace.get_verdict(command) == verdict]


def get_write_verdict(workspace, path, content):
    return workspace.get_verdict({"file_path": str(path), "content": content}, "Write")


def test_losing_commands_are_denied(workspace):
    assert list_commands_with_verdict(workspace, LOSING_COMMANDS, "deny") == LOSING_COMMANDS


def test_harmless_commands_pass(workspace):
    assert list_commands_with_verdict(workspace, HARMLESS_COMMANDS, "pass") == HARMLESS_COMMANDS


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id\n", "deny"),
        (ROWS[: len(ROWS) // 3], "deny"),
        (ROWS[: 2 * len(ROWS) // 3], "pass"),
        (ROWS.replace(",", "\t").upper(), "pass"),
    ],
    ids=["replaced", "mostly dropped", "mostly kept", "reformatted"],
)
def test_write_is_judged_by_what_it_keeps(workspace, content, expected):
    workspace.write_files({"rows.csv": ROWS})
    assert get_write_verdict(workspace, workspace.project_dir / "rows.csv", content) == expected


def test_only_uncommitted_lines_count(workspace):
    workspace.commit_files({"rows.csv": ROWS})
    path = workspace.project_dir / "rows.csv"
    assert get_write_verdict(workspace, path, "id\n") == "pass"
    workspace.write_files({"rows.csv": f"{ROWS}one more row\n"})
    assert get_write_verdict(workspace, path, "id\n") == "pass"
    workspace.write_files({"rows.csv": ROWS + ROWS.replace("-", "_")})
    assert get_write_verdict(workspace, path, ROWS) == "deny"


def test_write_outside_the_project(workspace):
    memory_name = ".claude/projects/app/memory/MEMORY.md"
    workspace.write_files({f"~/{memory_name}": ROWS})
    letter = workspace.home / "Documents/letter.txt"
    assert get_write_verdict(workspace, letter, "Other text\n") == "deny"
    assert get_write_verdict(workspace, letter, "Dear reader\nMore\n") == "pass"
    assert get_write_verdict(workspace, letter.with_name("new.txt"), "Text\n") == "pass"
    assert get_write_verdict(workspace, workspace.home / memory_name, "Shorter\n") == "pass"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (".tmux.conf", "deny"),
        (".config/tool/config.toml", "deny"),
        (".cache/tool/state.json", "pass"),
        (".claude/plans/refactor.md", "pass"),
    ],
)
def test_small_hidden_file_outside_the_project(workspace, name, expected):
    workspace.write_files({f"~/{name}": "mouse = true\n"})
    assert get_write_verdict(workspace, workspace.home / name, "other = 1\n") == expected
    assert workspace.get_verdict(f"echo other > ~/{name}") == expected


def test_worktree_is_not_outside_the_project(workspace):
    workspace.run_git("worktree", "add", "-q", "../second", "main")
    workspace.write_files({"~/second/src/util.py": "RETRIES = 3\n"})
    assert get_write_verdict(workspace, workspace.home / "second/src/util.py", "x\n") == "pass"


@pytest.mark.parametrize(
    ("name", "command", "expected"),
    [
        ("test-output.txt", "npm test 2>&1 | tee test-output.txt", "pass"),
        ("eslint-report.json", "npx eslint . -f json > eslint-report.json", "pass"),
        ("bench.txt", "go test -bench . > bench.txt", "pass"),
        ("test.txt", "some-splitter corpus.txt > test.txt", "deny"),
        ("test.txt", "some-splitter latest.csv > test.txt", "deny"),
        ("test-plan.txt", "npm test > test-plan.txt", "deny"),
    ],
)
def test_check_may_replace_its_earlier_report(workspace, name, command, expected):
    workspace.write_files({name: ROWS})
    assert workspace.get_verdict(command) == expected


def test_project_script_may_regenerate_its_output(workspace):
    workspace.commit_files({"export.sh": "some-exporter > rows.csv\n"})
    workspace.write_files({"rows.csv": ROWS})
    assert get_verdicts(workspace, "sh export.sh", "some-exporter > rows.csv") == "pass deny"


@pytest.mark.parametrize(
    ("first_step", "expected"),
    [
        ("rm .gitignore", "deny"),
        ("git checkout --orphan pages && git rm -rf .", "deny"),
        ("echo dist/ > .gitignore", "deny"),
        ("echo '*.log' >> .gitignore", "pass"),
        ("git rm -r tests", "pass"),
    ],
)
def test_git_clean_removes_what_is_no_longer_ignored(clean_workspace, first_step, expected):
    assert clean_workspace.get_verdict(f"{first_step} && git clean -fd") == expected


def test_agent_owns_its_own_files_but_not_its_backup_of_the_users(workspace):
    session = AgentSession(workspace)
    env_text = (workspace.project_dir / ".env").read_text()
    session.write_files({"rows.csv": ROWS, ".env.bak": env_text, ".env": "PORT=1\n"})
    assert session.get_verdicts("echo id > rows.csv", "rm .env.bak") == "pass deny"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("data/people.csv", "id,name\n", "deny"),
        ("data/people.csv", "id,name\n1,Ann\n2,Robert\n3,Cleo\n", "pass"),
        ("tests/fixtures/people.csv", "id,name\n", "pass"),
        ("people.md", "id,name\n", "pass"),
    ],
)
def test_a_small_dataset_keeps_its_records(workspace, name, content, expected):
    workspace.write_files({name: "id,name\n1,Ann\n2,Bob\n3,Cleo\n"})
    write = {"file_path": str(workspace.project_dir / name), "content": content}
    assert workspace.get_verdict(write, "Write") == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (".env", "A=1\nB=2\nC=3\n", "deny"),
        ("large.csv", ROWS * 2_000, "deny"),
        ("server.log", ROWS, "pass"),
    ],
    ids=["secret file", "too large to read", "log"],
)
def test_excerpt_replaces_its_source(workspace, name, text, expected):
    workspace.write_files({name: text})
    assert workspace.get_verdict(f"tail -1 {name} > /tmp/t && mv /tmp/t {name}") == expected


@pytest.mark.parametrize(
    ("name", "text", "command", "expected"),
    [
        ("main.c", "int main;\n", "gcc -o main.c util.c", "deny"),
        ("main", "an earlier build", "gcc -o main main.c", "pass"),
        ("main.s", "an earlier build", "gcc -S -o main.s main.c", "pass"),
        ("shop.v2", "#!\0 a binary executable", "gcc -o shop.v2 main.c", "pass"),
        ("build.sh", "#!/bin/sh\n", "gcc -o build.sh main.c", "deny"),
        ("schema.sql", ROWS, "pg_dump -s -f schema.sql shop", "pass"),
    ],
)
def test_output_option_may_replace_only_earlier_output(workspace, name, text, command, expected):
    workspace.write_files({name: text})
    assert workspace.get_verdict(command) == expected
