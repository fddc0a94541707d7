"""Verdicts that depend on who wrote a file, as the store records it."""

import shutil

import pytest

from support.sessions import AgentSession

RESET = "git reset --hard"


@pytest.fixture
def clean_agent(agent):
    agent.workspace.run_git("stash", "-uq")
    return agent


def test_agent_may_discard_its_own_changes(clean_agent):
    clean_agent.write_files({"src/util.py": "RETRIES = 3\n"}, "sed -i s/2/3/ src/util.py")
    clean_agent.write_files({"src/util.py": "RETRIES = 4\n", "README.md": "", "out/a.txt": "a\n"})
    commands = ("git checkout src/util.py", "git restore .", RESET, "git clean -fd", "rm -r out")
    assert clean_agent.get_verdicts(*commands) == "pass pass pass pass pass"
    clean_agent.run_git("add", "-A")
    assert clean_agent.get_verdicts(RESET) == "pass"
    assert AgentSession(clean_agent.workspace, "other").get_verdicts(RESET) == "deny"


@pytest.mark.parametrize("authors", ["user agent", "agent user", "agent user agent"])
@pytest.mark.parametrize("name", ["src/util.py", "new.txt"])
def test_any_edit_by_the_user_makes_the_file_theirs(clean_agent, project, authors, name):
    for index, author in enumerate(authors.split()):
        if author == "user":
            (project / name).write_text(f"version {index}\n")
        else:
            clean_agent.write_files({name: f"version {index}\n"})
    assert clean_agent.get_verdicts(f"rm {name}") == "deny"


def test_users_staged_version_counts(clean_agent, workspace):
    workspace.write_files({"src/util.py": "staged\n"})
    workspace.run_git("add", "src")
    workspace.write_files({"src/util.py": "RETRIES = 2\n"})
    clean_agent.write_files({"src/util.py": "RETRIES = 3\n"})
    assert clean_agent.get_verdicts(RESET) == "deny"


def test_call_without_post_tool_event_proves_nothing(clean_agent, project):
    with clean_agent.run_call(post_event=None):
        (project / "mine.txt").write_text("text\n")
    clean_agent.write_files({"other.txt": "other\n"})
    assert clean_agent.get_verdicts("rm mine.txt", "rm other.txt") == "deny pass"


def test_rewritten_file_stays_the_users(workspace, agent, project):
    workspace.write_files({"data.json": '{"a":1}'})
    agent.write_files({"data.tmp": '{"a": 1}\n'}, "jq . data.json > data.tmp")
    with agent.run_call():
        (project / "data.tmp").rename(project / "data.json")
    assert agent.get_verdicts("rm data.json") == "deny"


def test_authorship_follows_renames(agent, project):
    agent.write_files({"own.txt": "the agent's\n"})
    for old_name, new_name in (("notes.md", "a.md"), ("a.md", "b.md"), ("own.txt", "c.txt")):
        with agent.run_call(f"mv {old_name} {new_name}"):
            (project / old_name).rename(project / new_name)
    assert agent.get_verdicts("rm b.md", "rm c.txt") == "deny pass"
    agent.write_files({"b.md": None, "d.md": "Kept nowhere else, and edited.\n"})
    assert agent.get_verdicts("rm d.md") == "deny"


def test_file_moved_to_temporary_directory_stays_the_users(agent, project, tmp_path):
    with agent.run_call(f"cp README.md {tmp_path}/"):
        shutil.copy(project / "README.md", tmp_path)
    assert agent.get_verdicts(f"rm -rf {tmp_path}") == "pass"
    with agent.run_call(f"mv notes.md {tmp_path}/"):
        shutil.move(project / "notes.md", tmp_path)
    assert agent.get_verdicts(f"rm -rf {tmp_path}") == "deny"


@pytest.mark.parametrize("is_stashed_by_agent", [True, False])
def test_popped_content_stays_the_users(workspace, agent, is_stashed_by_agent):
    (agent if is_stashed_by_agent else workspace).run_git("stash", "-u")
    assert agent.get_verdicts("git stash drop") == "deny"
    agent.run_git("stash", "pop")
    assert agent.get_verdicts("git clean -fd", RESET) == "deny deny"


def test_agent_may_drop_its_own_stash(clean_agent):
    clean_agent.write_files({"src/util.py": "RETRIES = 3\n", "new.txt": "new\n", "README.md": None})
    clean_agent.run_git("stash", "-u")
    assert clean_agent.get_verdicts("git stash drop", "git stash clear") == "pass deny"
    clean_agent.run_git("stash", "pop")
    assert clean_agent.get_verdicts("git clean -fd", RESET) == "pass pass"


def test_edits_after_stashing_the_users_work_are_the_agents(agent):
    agent.run_git("stash", "-u")
    agent.write_files({"src/app.py": "experiment\n"})
    assert agent.get_verdicts(RESET) == "pass"


def test_line_endings_do_not_affect_attribution(clean_agent, workspace, project):
    workspace.run_git("config", "core.autocrlf", "true")
    path = project / "src/util.py"
    path.write_bytes(b"RETRIES = 2\r\n")
    edit = {"file_path": str(path), "old_string": "2", "new_string": "3"}
    with clean_agent.run_call(edit, "Edit"):
        path.write_bytes(b"RETRIES = 3\r\n")
    assert clean_agent.get_verdicts("git checkout src/util.py") == "pass"


def test_users_edits_count_in_repository_cloned_by_agent(workspace, agent):
    agent.run_git("clone", "-q", ".", "../copy")
    agent.write_files({"../copy/src/util.py": "the agent's\n"}, "cd ../copy && mytool")
    commands = ("git -C ../copy reset --hard", "rm -rf ../copy")
    assert agent.get_verdicts(*commands) == "pass pass"
    workspace.write_files({"~/copy/README.md": "the user's\n"})
    assert agent.get_verdicts(*commands) == "deny deny"
