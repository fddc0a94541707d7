"""Random edits by the user, calls by the agent and undos, checked against a model of the tree."""

import json
import random
from itertools import count
from typing import NamedTuple

import pytest

from support.workspace import COMMITTED_FILES

NAMES = ("README.md", "src/util.py", "a.txt", "b.txt", "docs/c.txt")
STEP_COUNT = 30


class ModelFile(NamedTuple):
    text: str
    has_user_content: bool


class TreeModel:
    def __init__(self, agent, run_cli, seed):
        self.agent = agent
        self.run_cli = run_cli
        self.random = random.Random(seed)
        self.line_numbers = count()
        self.project_dir = agent.workspace.project_dir
        self.files = {
            name: ModelFile(COMMITTED_FILES[name], False)
            for name in NAMES
            if name in COMMITTED_FILES
        }
        self.texts_before_call = {}  # by snapshot id, for the files that the call changed

    def read_texts(self):
        paths = {name: self.project_dir / name for name in NAMES}
        return {name: path.read_text() for name, path in paths.items() if path.exists()}

    def set_model_file(self, name, text, has_user_content):
        self.files.pop(name, None)
        if text is not None:
            is_committed = text == COMMITTED_FILES.get(name)
            self.files[name] = ModelFile(text, has_user_content and not is_committed)

    def write_file(self, name, text, has_user_content):
        path = self.project_dir / name
        path.parent.mkdir(exist_ok=True)
        if text is None:
            path.unlink(missing_ok=True)
        else:
            path.write_text(text)
        self.set_model_file(name, text, has_user_content)

    def append_line(self, name, is_by_user):
        file = self.files.get(name, ModelFile("", False))
        text = f"{file.text}line {next(self.line_numbers)}\n"
        self.write_file(name, text, is_by_user or file.has_user_content)

    def edit_as_user(self):
        name = self.random.choice(NAMES)
        if self.random.random() < 0.2:
            self.write_file(name, None, True)
        else:
            self.append_line(name, is_by_user=True)

    def call_file_tool(self):
        name = self.random.choice(NAMES)
        tool_input = {"file_path": str(self.project_dir / name), "new_string": "line"}
        old_texts = self.read_texts()
        with self.agent.run_call(tool_input, "Edit"):
            self.append_line(name, is_by_user=False)
        self.remember_call(old_texts)

    def call_unknown_program(self):
        first_name, second_name = self.random.sample(NAMES, 2)
        action = self.random.choice(["edit", "delete", "rename"])
        old_texts = self.read_texts()
        with self.agent.run_call():
            if action == "delete":
                self.write_file(first_name, None, False)
            elif action == "rename" and first_name in self.files and second_name not in self.files:
                self.write_file(second_name, *self.files[first_name])
                self.write_file(first_name, None, False)
            else:
                self.append_line(first_name, is_by_user=False)
                self.append_line(second_name, is_by_user=False)
        self.remember_call(old_texts)

    def undo_random_call(self):
        if self.texts_before_call:
            self.undo_call(self.random.choice(list(self.texts_before_call)))

    def undo_call(self, snapshot_id):
        old_texts = self.read_texts()
        self.run_cli("undo", snapshot_id, "--yes", "--force")
        for name, text in self.texts_before_call[snapshot_id].items():
            if text != old_texts.get(name):  # what the user restores is the user's
                self.set_model_file(name, text, has_user_content=True)
        self.remember_call(old_texts)

    def remember_call(self, old_texts):
        new_texts = self.read_texts()
        changed_names = [name for name in NAMES if old_texts.get(name) != new_texts.get(name)]
        if changed_names:
            snapshots = json.loads(self.run_cli("snapshots", "--json", "--all", "-n", "3"))
            *_, snapshot = (item for item in snapshots if item["finished"])  # not the user's edit
            self.texts_before_call[snapshot["id"]] = {
                name: old_texts.get(name) for name in changed_names
            }

    def check_texts(self):
        assert self.read_texts() == {name: file.text for name, file in self.files.items()}

    def check_authors(self):
        for name, file in self.files.items():
            expected = "deny" if file.has_user_content else "pass"
            assert self.agent.get_verdicts(f"rm {name}") == expected, (name, file)


@pytest.mark.parametrize("seed", [0, 1, 2, 8])
def test_nothing_is_lost_and_every_author_is_right(agent, run_cli, seed):
    model = TreeModel(agent, run_cli, seed)
    steps = [
        model.edit_as_user,
        model.call_file_tool,
        model.call_unknown_program,
        model.undo_random_call,
    ]
    for run_step in model.random.choices(steps, weights=[2, 2, 5, 1], k=STEP_COUNT):
        run_step()
        model.check_texts()
        model.check_authors()
    for snapshot_id in list(model.texts_before_call):
        model.undo_call(snapshot_id)
        model.check_texts()
