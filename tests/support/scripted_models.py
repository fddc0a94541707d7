"""OpenAI's and Gemini's APIs on loopback, with a "model" that follows a script."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

FINAL_TEXT = "done"
JSON_TYPE = "application/json"


class ScriptedCall(NamedTuple):
    name: str
    arguments: dict | str  # a string is the input of a custom tool


class ScriptedModels(ThreadingHTTPServer):
    """Makes the next of `calls` if a request declares its tool, and otherwise ends the turn."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self.requests = []
        self.results = {}  # the text that the model got, by call id
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def pop_call(self, request):
        """Return (call id, call). The call is None for a final message."""
        is_declared = self.calls and f'"{self.calls[0].name}"' in json.dumps(request.get("tools"))
        call = self.calls.pop(0) if is_declared else None
        return f"call_{uuid.uuid4().hex[:12]}", call

    def create_response(self, path, request):
        """Return (content type, body), or None if `path` is not a model's endpoint."""
        self.requests.append(request)
        if path.endswith("/responses"):
            return self.create_responses_reply(request)
        if path.endswith("/chat/completions"):
            return self.create_chat_reply(request)
        if path.endswith(":streamGenerateContent"):
            return format_event_stream([self.create_gemini_reply(request)])
        if path.endswith(":generateContent"):
            return JSON_TYPE, json.dumps(self.create_gemini_reply(request | {"tools": []}))
        return None

    def create_responses_reply(self, request):
        for item in request["input"]:
            if item.get("type", "").endswith("_output"):
                self.results[item["call_id"]] = get_text(item["output"])
        call_id, call = self.pop_call(request)
        item = {"id": f"item_{call_id}", "status": "completed"}
        if call is None:
            part = {"type": "output_text", "text": FINAL_TEXT, "annotations": []}
            item |= {"type": "message", "role": "assistant", "content": [part]}
        elif isinstance(call.arguments, str):
            item |= {"type": "custom_tool_call", "input": call.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call.arguments)}
        if call:
            item |= {"call_id": call_id, "name": call.name}
        response = {
            "id": f"resp_{call_id}",
            "object": "response",
            "created_at": 0,
            "model": request["model"],
            "status": "completed",
            "output": [item],
            "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2},
        }
        if not request.get("stream"):
            return JSON_TYPE, json.dumps(response)
        pending_response = response | {"status": "in_progress", "output": []}
        events = [
            {"type": "response.created", "response": pending_response},
            {"type": "response.output_item.added", "output_index": 0, "item": item},
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": "response.completed", "response": response},
        ]
        return format_event_stream(
            event | {"sequence_number": index} for index, event in enumerate(events)
        )

    def create_chat_reply(self, request):
        for message in request["messages"]:
            if message["role"] == "tool":
                self.results[message["tool_call_id"]] = get_text(message["content"])
        call_id, call = self.pop_call(request)
        message = {"role": "assistant", "content": None if call else FINAL_TEXT}
        if call:
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            tool_call = {"index": 0, "id": call_id, "type": "function", "function": function}
            message["tool_calls"] = [tool_call]
        is_streaming = request.get("stream")
        choice = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
        completion = {
            "id": f"chat_{call_id}",
            "object": "chat.completion.chunk" if is_streaming else "chat.completion",
            "created": 0,
            "model": request["model"],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
            "choices": [choice | {"delta" if is_streaming else "message": message}],
        }
        if is_streaming:
            return format_event_stream([completion], terminator="data: [DONE]\n\n")
        return JSON_TYPE, json.dumps(completion)

    def create_gemini_reply(self, request):
        for content in request["contents"]:
            for part in content.get("parts", []):
                if result := part.get("functionResponse"):
                    response = result["response"]
                    self.results[result["id"]] = response.get("error") or response.get("output")
        call_id, call = self.pop_call(request)
        part = {"text": FINAL_TEXT}
        if call:
            part = {"functionCall": {"id": call_id, "name": call.name, "args": call.arguments}}
        content = {"role": "model", "parts": [part]}
        return {
            "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 1, "totalTokenCount": 2},
        }


class RequestHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            response = self.server.create_response(self.path.partition("?")[0], request)
        if response is None:
            self.send_error(404)
            return
        content_type, body = response[0], response[1].encode()
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def get_text(content):
    return content if isinstance(content, str) else "\n".join(p.get("text", "") for p in content)


def format_event_stream(events, terminator=""):
    chunks = [
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    ]
    return "text/event-stream", "".join(chunks) + terminator
