"""Answers as the Docker engines that cannot be installed beside the real one."""

import json
import platform
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Answer(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        path = re.sub(r"^/v[\d.]+|\?.*", "", self.path)
        self.server.asked.append((path, self.headers))
        status, *documents = self.server.answers.get(path, (404, {"message": "No such image"}))
        self.send_response(status)
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        self.end_headers()
        for chunk in [*(json.dumps(document).encode() + b"\n" for document in documents), b""]:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    do_POST = do_DELETE = do_GET
    protocol_version = "HTTP/1.1"

    def log_message(self, *arguments):
        pass


class MockEngine(ThreadingHTTPServer):
    """A sound engine with no images, until `version`, `info` or `answers` is changed."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Answer)
        self.host = f"tcp://127.0.0.1:{self.server_port}"
        self.version = {
            "ApiVersion": "1.47",
            "Os": "linux",
            "Arch": "amd64",
            "Components": [{"Name": "Engine"}],
        }
        self.info = dict.fromkeys(["MemoryLimit", "PidsLimit", "CPUShares", "CPUSet"], True) | {
            "ServerVersion": "28.0.1",
            "KernelVersion": platform.release(),
            "CgroupDriver": "systemd",
            "CgroupVersion": "2",
        }
        self.answers, self.asked = {"/version": (200, self.version), "/info": (200, self.info)}, []
        threading.Thread(target=self.serve_forever, args=[0.005]).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
