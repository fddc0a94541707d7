"""Run the hook on a request from the socket client, in the worker or in the fallback's process.

The engine is imported lazily: both processes start under `python -S`, and must first add the
virtual environment to `sys.path`.
"""

from contextlib import suppress

from callfence.model.app_paths import POLICY_FILE_NAME, AppPaths
from callfence.storage.config_files import ConfigFileError, read_config_text
from callfence.worker.socket_client import EventRequest, EventResponse
lazy from callfence import hook
lazy from callfence.agents.registry import get_adapter, load_policy

# A little longer than the engine's own deadline, and less than half the registered hook timeout,
# so that the fallback can still respond after a worker has hung.
REQUEST_TIMEOUT_SECONDS = 23
WORKER_SETTING_KEY = "worker"


def handle_request(request: EventRequest) -> EventResponse:
    stdin, raw_env, cwd, _, agent = request
    response = hook.handle_event(stdin, _decode_env(raw_env), cwd, get_app_paths(request), agent)
    return response.exit_code, response.stdout, response.stderr  # marshal needs a plain tuple


def get_app_paths(request: EventRequest) -> AppPaths:
    _, _, _, paths, _ = request
    return AppPaths.from_home(*paths)


def get_project_dir(request: EventRequest) -> str:
    _, raw_env, cwd, _, agent = request
    return get_adapter(agent).get_project_dir(_decode_env(raw_env), cwd)


def may_disable_worker(app_paths: AppPaths) -> bool:
    """Return whether `is_worker_enabled` can be false, without importing the policy loader."""
    for directory in (app_paths.config_dir, app_paths.managed_dir):
        with suppress(ConfigFileError):
            lines = (read_config_text(f"{directory}/{POLICY_FILE_NAME}") or "").split("\n")
            if any(WORKER_SETTING_KEY in line and "false" in line for line in lines):
                return True
    return False


def is_worker_enabled(app_paths: AppPaths, project_dir: str = "/") -> bool:
    """Return whether policy allows a worker.

    No project can change the result, but a call's own `project_dir` reuses its cached policy.
    """
    return load_policy(app_paths, project_dir).is_worker_enabled


def _decode_env(raw_env: dict[bytes, bytes]) -> dict[str, str]:
    return {_decode_text(name): _decode_text(value) for name, value in raw_env.items()}


def _decode_text(content: bytes) -> str:
    return content.decode(errors="surrogateescape")
