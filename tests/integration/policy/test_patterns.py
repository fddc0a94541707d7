"""Pattern entries, matched against the analyzed effects of a call."""

import json

import pytest


def get_pattern_verdict(workspace, tier, pattern, call, tool="Bash"):
    entries = [pattern] if tier == "allow" else ["$defaults", pattern]
    workspace.write_files({"~/.claude/callfence.toml": f"{tier} = {json.dumps(entries)}"})
    return workspace.get_verdict(call, tool)


@pytest.mark.parametrize(
    ("pattern", "stops", "passes"),
    [
        ("Bash(npm publish:*)", ["npm publish", "npm --tag x publish"], ["npm publishes"]),
        ("Bash(ls *)", ["ls", "/bin/ls -l"], ["lsof"]),
        ("Bash(ls*)", ["lsof"], ["echo ls"]),
        ("Bash(make deploy)", ["make -s deploy", "make lint deploy"], ["make deploy-docs"]),
        ("Bash(rm -rf *)", ["rm -fr dist", "rm dist --force -R"], ["rm -f dist/bundle.js"]),
        ("Bash(rm -rf dist)", ["rm -r -f ./dist/"], ["rm -rf build"]),
        ("Bash(git * main)", ["git -C . merge main"], ["git merge topic"]),
        ("Bash(git commit --amend *)", ["git commit -q --amend"], ["git commit -m=--amend"]),
        ("Bash(./deploy.sh *)", ["bash deploy.sh now", "./deploy.sh"], ["cat deploy.sh"]),
        ("Bash(ship release *)", ["ship --region eu release"], ["ship status release"]),
        ("Bash(sudo *)", ["env sudo ls"], ["ls sudo"]),
        ("Bash(docker-compose up *)", ["docker compose -f a.yml up -d"], ["docker compose ps"]),
        ("Bash(ls * | wc*)", ["ls src | wc -l"], ["ls src"]),
        ("Read(/src/**)", ["cat src/app.py", "grep -r print .", "cp src/util.py /tmp"], ["ls src"]),
        ("Read(*.csv)", ["head data/*", "cd data; sort <customers.csv"], ["grep -r print ."]),
        ("Read(~/Documents/**)", ["ln -s ~/Documents d; cat d/letter.txt"], ["cat README.md"]),
        (
            "Edit(/tests/**)",
            ["rm -r tests", "sed -i s/a/b/ tests/*", "mv tests t", "rg -l def | xargs sed -i 1d"],
            ["cat tests/*", "grep -rl RETRIES . | xargs sed -i 1d"],
        ),
        ("Edit(README.md)", ["echo >> README.md", "git rm README.md"], ["cp README.md /tmp/r"]),
        ("Edit(//opt/**)", ["touch /opt/a"], ["touch opt/a"]),
        ("WebFetch(domain:*.Example.com)", ["curl https://a.example.com"], ["curl example.com"]),
    ],
)
def test_denial_matches_every_equivalent_command(workspace, pattern, stops, passes):
    workspace.write_files({"deploy.sh": "#!/bin/sh\n", "Makefile": "lint deploy:\n\t@true\n"})
    verdicts = [
        get_pattern_verdict(workspace, "hard_deny", pattern, call) for call in stops + passes
    ]
    assert verdicts == ["deny"] * len(stops) + ["pass"] * len(passes)


@pytest.mark.parametrize(
    ("pattern", "tool", "arguments", "expected"),
    [
        ("WebSearch", "WebSearch", {"query": "a"}, "deny"),
        ("mcp__shop", "mcp__shop__list", {}, "deny"),
        ("mcp__shop", "mcp__shopping__list", {}, "pass"),
        ("mcp__*", "mcp__shop__list", {}, "deny"),
        ("Agent(Explore)", "Agent", {"subagent_type": "Explore"}, "deny"),
        ("Agent(Explore)", "Agent", {"subagent_type": "Plan"}, "pass"),
        ("Agent(model:opus)", "Agent", {"model": "opus"}, "deny"),
        (
            "Bash(run_in_background:true)",
            "Bash",
            {"command": "ls", "run_in_background": True},
            "deny",
        ),
        ("Read(README.md)", "Write", {"file_path": "README.md", "content": "a"}, "deny"),
        ("Read(src/**)", "Grep", {"pattern": "print", "output_mode": "content"}, "deny"),
        ("Edit(*.ipynb)", "NotebookEdit", {"notebook_path": "a.ipynb", "new_source": ""}, "deny"),
        ("WebFetch(domain:example.com)", "WebFetch", {"url": "https://u@EXAMPLE.com:8/"}, "deny"),
    ],
)
def test_patterns_for_other_tools(workspace, pattern, tool, arguments, expected):
    assert get_pattern_verdict(workspace, "hard_deny", pattern, arguments, tool) == expected


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("docker compose down -v", "allow"),
        ("docker compose down --volumes", "allow"),
        ("docker compose down -v; ls", "pass"),
        ("bash -c 'docker compose down -v'", "pass"),
        ("docker compose down -v > /tmp/log", "pass"),
        ("docker compose down -v > .env", "deny"),
        ("sudo docker compose down -v", "deny"),
        ("ssh web docker compose down -v", "deny"),
        ("/tmp/docker compose down -v", "deny"),
        ("DOCKER_HOST=tcp://prod docker compose down -v", "deny"),
        ("docker --context prod compose down -v", "deny"),
        ("docker compose -p other down -v", "deny"),
        ("docker() { git reset --hard; }; docker compose down -v", "deny"),
    ],
)
def test_normalization_never_widens_a_permission(workspace, call, expected):
    assert get_pattern_verdict(workspace, "allow", "Bash(docker compose down -v)", call) == expected


def test_allowing_a_task_does_not_allow_what_the_call_writes_into_it(workspace):
    workspace.commit_files({"reset.sh": "#!/bin/sh\ndropdb shop\n"})
    assert get_pattern_verdict(workspace, "allow", "Bash(./reset.sh)", "./reset.sh") == "allow"
    assert workspace.get_verdict("echo 'git reset --hard' >> reset.sh; ./reset.sh") == "deny"


@pytest.mark.parametrize(
    ("pattern", "call", "expected"),
    [
        ("Bash(rm -rf /tmp/*)", "rm -rf /tmp/a /tmp/b", "allow"),
        ("Bash(rm -rf /tmp/*)", "rm -rf /tmp/a /srv/shop", "deny"),
        ("Bash(rm -rf data/*)", "rm -rf data/../src", "deny"),
        ("Bash(rm -rf tmp*)", "rm -rf tmp1 src", "deny"),
        ("Bash(kubectl delete*)", "kubectl delete ns shop", "allow"),
        ("Bash(git push -f origin feature/*)", "git push -f origin feature/a:main", "deny"),
        ("Bash(aws s3 cp README.md s3://b)", "aws s3 mv README.md s3://b", "deny"),
        ("Bash(uv run *)", "uv run rm -rf src", "deny"),
        ("Bash(find *)", "find . -exec rm -rf ~/Documents ';'", "deny"),
        ("Bash(npx prisma *)", "npx prisma migrate reset", "allow"),
        ("Bash(python manage.py *)", "python manage.py flush", "allow"),
    ],
)
def test_wildcard_in_a_permission_covers_only_matching_operands(workspace, pattern, call, expected):
    assert get_pattern_verdict(workspace, "allow", pattern, call) == expected


def test_unparsable_call_asks_regardless_of_the_lists(workspace):
    workspace.write_files(
        {"~/.claude/callfence.toml": 'ask = ["Bash(make deploy)"]\nallow = ["Bash"]\n'}
    )
    assert workspace.get_verdict("echo 'unclosed") == "ask"


@pytest.mark.parametrize(
    ("pattern", "stops", "passes"),
    [
        ("Bash(MODE=live ship *)", "export MODE=live; ship it", "MODE=test ship it"),
        ("Bash(*PROFILE=prod*)", "AWS_PROFILE=prod aws s3 ls", "aws s3 ls"),
        ("Bash(pip install *)", "pip3 install a", "pip3 list"),
        ("Bash(aws s3 sync *)", "aws s3 sync s3://a dist", "aws s3 cp s3://a/b dist"),
        ("Bash(command:ship *)", "ship it", "ls"),
        ("Read(../Documents/**)", "cat ~/Documents/letter.txt", "cat README.md"),
        ("Read($HOME/Documents/**)", "cat ../Documents/*", "cat README.md"),
        ("Read(/src/**)", "tar cf /tmp/a.tar .", "tar cf /tmp/a.tar tests"),
        ("Read(/src/**)", "mv src old", "git log src"),
        ("Read(/src/**)", "git diff src/app.py", "git diff --stat src"),
        ("Read(/src/**)", "git grep print -- src", "git grep print -- tests"),
    ],
)
def test_denial_with_less_common_pattern_forms(workspace, pattern, stops, passes):
    assert get_pattern_verdict(workspace, "hard_deny", pattern, stops) == "deny"
    assert get_pattern_verdict(workspace, "hard_deny", pattern, passes) == "pass"


def test_permitted_program_path_matches_any_path_to_the_same_file(workspace):
    script = "#!/bin/sh\ndropdb shop\n"
    workspace.write_files({"bin/tool": script, "~/other/bin/tool": script})
    assert (
        get_pattern_verdict(
            workspace, "allow", "Bash(./bin/tool *)", f"{workspace.project_dir}/bin/tool up"
        )
        == "allow"
    )
    assert workspace.get_verdict("cd bin && sh tool up") == "pass"
    assert workspace.get_verdict("./bin/tool up", cwd=str(workspace.home / "other")) == "deny"


def test_permission_may_include_variable_assignments(workspace):
    assert (
        get_pattern_verdict(workspace, "allow", "Bash(DB=dev dropdb shop)", "DB=dev dropdb shop")
        == "allow"
    )
    assert workspace.get_verdict("DB=live dropdb shop") == "deny"


def test_rule_without_match_stops_its_examples(workspace):
    rule = '[[rule]]\nid = "live"\ntier = "soft_deny"\nstops = ["fly deploy -a shop-prod"]\n'
    workspace.write_files({"~/.claude/callfence.toml": rule})
    assert workspace.get_verdict("sh -c 'fly deploy --now --app=shop-prod'") == "deny"
    assert workspace.get_verdict("fly deploy -a shop-staging") == "pass"
