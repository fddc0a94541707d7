"""Output that no process could search for secrets does not reach the model."""

import json

from support.installation import FAULT_INJECTION_SOURCE
from support.secrets import API_TOKEN, create_result_payload


def test_crash_withholds_the_output(installation, workspace):
    installation.append_source("hook.py", FAULT_INJECTION_SOURCE)
    result = installation.run_client(
        create_result_payload(workspace, API_TOKEN, session_id="crash")
    )
    assert result.hook_output["updatedToolOutput"]["stdout"] == "[withheld by callfence]"
    assert "crashed" in json.loads(result.stdout)["systemMessage"]
