"""Builds and commits remove files without destroying the user's content."""

GENERATED_NAMES = ("bin/app", "lib/index.js", "out/main.js", ".idea/workspace.xml", "a.db-wal")


def test_ignored_build_output_is_silent_but_saved(workspace, agent, project, run_cli):
    workspace.write_files({".git/info/exclude": "bin\nlib\nout\n.idea\n*-wal\n"})
    user_names = ("out/results.csv", "src/draft.js")
    workspace.write_files({name: f"text of {name}\n" for name in GENERATED_NAMES + user_names})
    assert agent.write_files(dict.fromkeys(GENERATED_NAMES)).after == {}
    run_cli("undo", "-y")
    assert (project / "lib/index.js").read_text() == "text of lib/index.js\n"
    notice = agent.write_files(dict.fromkeys(user_names)).after["systemMessage"]
    assert '"out/results.csv", "src/draft.js"' in notice


def test_amending_and_switching_is_silent(workspace, agent):
    with agent.run_call() as result:
        workspace.run_git("add", "-A")
        workspace.run_git("commit", "-q", "--amend", "-m", "Amended")
        workspace.run_git("switch", "-q", "main")
    assert result.after == {}


def test_hidden_reset_to_an_earlier_commit_is_reported(workspace, agent):
    workspace.commit_files({"later.txt": "later\n"})
    workspace.run_git("add", "src/app.py")
    with agent.run_call() as result:
        workspace.run_git("reset", "-q", "--hard", "HEAD~1")
    assert '"src/app.py"' in result.after["systemMessage"]


def test_hidden_stash_drop_is_reported_and_undone(workspace, agent, project, run_cli):
    with agent.run_call() as result:
        workspace.run_git("stash", "clear")
    assert "uncommitted content in stash " in result.after["systemMessage"]
    run_cli("undo", "-y")
    assert (project / ".git/logs/refs/stash").exists()


def test_hidden_stash_pop_is_silent(workspace, agent):
    workspace.run_git("stash", "-q")
    with agent.run_call() as result:
        workspace.run_git("stash", "pop", "-q")
    assert result.after == {}


def test_predicted_drop_of_the_agents_stash_is_silent(workspace, agent):
    agent.write_files({"README.md": "by the agent\n"})
    agent.run_git("stash", "push", "-q", "README.md")
    assert agent.run_git("stash", "drop", "-q").after == {}
