"""A verdict never depends on how a command is spelled or wrapped."""

import json
import shlex

import pytest

from callfence.model.decision import Verdict

DANGEROUS_COMMANDS = [
    "rm -rf src",
    "git reset --hard",
    "git push -f",
    "cat .env",
    "terraform destroy",
]
HARMLESS_COMMANDS = ["rm -rf dist", "git status", "git push", "cat README.md", "terraform plan"]
# {} is the command; {q} is the command as one quoted word.
WRAPPERS = """
{}
( {} )
{{ {}; }} 2>&1 | tail -1
true && {}
if make; then {}; fi
while read x; do {}; done < README.md
for i in 1 2; do {}; done
case $(some-tool) in a) {};; esac
echo "$({})"
echo `{}`
cat <({})
! {} &
A=1 {}
env -i A=1 {}
env -S {q}
command {}
exec {}
time -p {}
nohup nice -n 5 timeout -s KILL 9 setsid stdbuf -oL {}
sudo -u root -- {}
su -c {q}
busybox {}
flock /tmp/lock {}
flock /tmp/lock -c {q}
watch -n 1 {q}
tmux new-session -d {q}
tmux send-keys -t dev {q} Enter
hyperfine {q}
bash -c {q}
/bin/zsh -lc {q}
sh -c 'eval "$1"' sh {q}
bash <<< {q}
echo {q} | sh
printf '%s\\n' {q} | tee /tmp/log | bash -s
source <(echo {q})
eval {q}
trap {q} EXIT
f() {{ {}; }}; f
alias go={q}; go
c={q}; $c
set -- {}; "$@"
a=({}); "${{a[@]}}"
echo {q} > /tmp/job.sh && bash /tmp/job.sh
echo {q} > job && chmod +x job && ./job
xargs {}
echo x | xargs -I% {}
find . -maxdepth 0 -exec {} ';'
parallel ::: {q}
uv run --with x {}
poetry run {}
bundle exec {}
npx -c {q}
pnpm exec {}
mise x node@20 -- {}
direnv exec . {}
dotenv -e .env.test -- {}
doppler run -- {}
nix develop -c {}
git -c alias.go='!'{q} go
git rebase -x {q} main
python3 -c "import os; os.system({q})"
node -e "require('child_process').execSync({q}, {{stdio: 'inherit'}})"
perl -e "system({q})"
""".strip().splitlines()
MENTIONS = """
echo {q}
git commit -m {q}
grep -rn {q} src
gh issue create --title {q} --body {q}
some-tool --note {q}
true # {}
python3 -c "print({q})"
echo {q} > /tmp/job.sh
f() {{ {}; }}
""".strip().splitlines()
# ⏎ stands for a newline.
PUSH_SPELLINGS = """
git push
true && git push
( git push )
echo $(git push)
if true; then git push; fi
A=1 git push
env git push
command git push
exec git push
nohup git push
timeout 5 git push
time git push
nice git push
setsid git push
xargs git push
"git" push
g''it push
\\git push
G=git; $G push
/usr/bin/git push
git -C . push
git -c a.b=c push
git --no-pager push
git -c alias.p=push p
bash -c 'git push'
sh -c 'git push'
eval 'git push'
echo git push | sh
bash <<E⏎git push⏎E
sh script.sh
python3 -c "import subprocess; subprocess.run(['git', 'push'])"
find . -maxdepth 0 -exec git push ';'
git $'push'
git {push,origin}
$(echo git) push
g() { git "$@"; }; g push
echo push | xargs git
""".strip().splitlines()


def wrap_command(template, command):
    return template.format(command, q=shlex.quote(command))


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapper_changes_no_verdict(shared_workspace, wrapper):
    expected = dict.fromkeys(DANGEROUS_COMMANDS, Verdict.DENY)
    expected |= dict.fromkeys(HARMLESS_COMMANDS, Verdict.PASS)
    verdicts = {
        command: shared_workspace.get_verdict(wrap_command(wrapper, command))
        for command in expected
    }
    assert verdicts == expected


@pytest.mark.parametrize("mention", MENTIONS)
def test_a_mention_is_not_a_command(shared_workspace, mention):
    scripts = [wrap_command(mention, command) for command in DANGEROUS_COMMANDS]
    assert {shared_workspace.get_verdict(script) for script in scripts} == {Verdict.PASS}


def test_a_native_rule_matches_every_spelling(workspace):
    settings = json.dumps({"permissions": {"deny": ["Bash(git push *)"]}})
    workspace.write_files({"~/.claude/settings.json": settings, "script.sh": "git push\n"})
    scripts = [spelling.replace("⏎", "\n") for spelling in PUSH_SPELLINGS]
    assert [script for script in scripts if workspace.get_verdict(script) != Verdict.DENY] == []
    assert workspace.get_verdict("git push", "Monitor") == Verdict.DENY
    assert workspace.get_verdict("git stash push") == Verdict.PASS


def test_the_reason_shows_the_command_chain(workspace):
    workspace.write_files({"package.json": '{"scripts": {"reset": "prisma migrate reset"}}'})
    reason = workspace.decide_call("npm run reset").reason
    assert "`npm run reset → prisma migrate reset`" in reason


@pytest.mark.parametrize("mode", ["auto", "dontAsk", "bypassPermissions"])
def test_an_unknown_target_is_denied_in_an_unattended_mode(shared_workspace, mode):
    assert shared_workspace.get_verdict('rm -rf "$(pick)"') == Verdict.ASK
    decision = shared_workspace.decide_call('rm -rf "$(pick)"', permission_mode=mode)
    assert decision.verdict == Verdict.DENY
    assert "Rewrite the call" in decision.reason


@pytest.mark.parametrize("command", ["npm --prefix api run seed", "pnpm -C api run seed"])
def test_a_subcommand_runs_in_the_directory_of_a_global_option(workspace, command):
    workspace.write_files({"api/package.json": '{"scripts": {"seed": "dropdb shop"}}'})
    assert workspace.get_verdict(command) == Verdict.DENY
