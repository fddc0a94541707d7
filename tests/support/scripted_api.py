"""A Messages API on loopback whose "model" follows a script."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

STRUCTURED_OUTPUT_TOOL = "StructuredOutput"  # receives the answer for `claude --json-schema`


class ToolResult(NamedTuple):
    """What the model was told about one of its tool calls."""

    is_error: bool
    text: str


class ScriptedApi(ThreadingHTTPServer):
    """Makes `calls` one per turn. A request that offers no real tool gets `side_reply`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []  # (tool, input), or a function to run between two turns
        self.side_reply = lambda request: "ok"  # text, or a dict for a structured answer
        self.requests, self.side_requests, self.results = [], [], {}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def create_reply(self, request):
        tools = {tool["name"] for tool in request.get("tools", ()) if not tool.get("defer_loading")}
        if tools <= {STRUCTURED_OUTPUT_TOOL}:
            return self.create_side_reply(request, structured=bool(tools))
        self.requests.append(request)
        for block in list_tool_results(request):
            result = ToolResult(bool(block.get("is_error")), get_text(block.get("content", "")))
            self.results[block["tool_use_id"]] = result
        while self.calls and callable(self.calls[0]):
            self.calls.pop(0)()
        return (
            create_tool_use_block(*self.calls.pop(0)) if self.calls else create_text_block("done")
        )

    def create_side_reply(self, request, structured):
        if list_tool_results(request):  # the structured answer has been taken
            return create_text_block("done")
        self.side_requests.append(request)
        reply = self.side_reply(request)
        if isinstance(reply, str):
            return create_text_block(reply)
        return (
            create_tool_use_block(STRUCTURED_OUTPUT_TOOL, reply)
            if structured
            else create_text_block(json.dumps(reply))
        )


class RequestHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            self.send_error(404)
            return
        block = self.server.create_reply(request)
        message = {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [block],
            "stop_reason": "tool_use" if block["type"] == "tool_use" else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }
        if request.get("stream"):
            self.send_body("text/event-stream", "".join(format_events(message)))
        else:
            self.send_body("application/json", json.dumps(message))

    def send_body(self, content_type, body):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


def create_text_block(text):
    return {"type": "text", "text": text}


def create_tool_use_block(name, tool_input):
    use_id = f"toolu_{uuid.uuid4().hex}"
    return {"type": "tool_use", "id": use_id, "name": name, "input": tool_input}


def get_text(content):
    return content if isinstance(content, str) else "\n".join(b.get("text", "") for b in content)


def list_tool_results(request):
    contents = [m["content"] for m in request["messages"] if not isinstance(m["content"], str)]
    return [block for content in contents for block in content if block["type"] == "tool_result"]


def format_events(message):
    """The server-sent events that stream a message of one block."""
    [block] = message["content"]
    if block["type"] == "text":
        start, delta = create_text_block(""), {"type": "text_delta", "text": block["text"]}
    else:
        start = block | {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    stop = {"stop_reason": message["stop_reason"]}
    for kind, data in {
        "message_start": {"message": message | {"content": [], "stop_reason": None}},
        "content_block_start": {"index": 0, "content_block": start},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": stop, "usage": message["usage"]},
        "message_stop": {},
    }.items():
        yield f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n"
