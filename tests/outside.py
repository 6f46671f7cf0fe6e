"""A local stand-in for GTEx, KEGG, NCBI and the Gene Ontology."""

import gzip
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    """`sent` cuts the connection after that many bytes of the body."""

    body: bytes
    status: int = 200
    sent: int | None = None
    headers: dict = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        reply = self.server.pages.get(self.path, Reply(b"<html>Not found</html>", 404))
        if isinstance(reply, list):
            reply = reply.pop(0)
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body[: reply.sent])

    def log_message(self, *_):
        pass


@contextmanager
def outside_server(pages):
    """Serve `{path: bytes, a Reply, or a list of them in turn}`. It has `url`, `pages`, `asked`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.pages, server.asked = pages, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def gct(bulk, *, symbols=None, v8=False):
    """A genes × samples table as GTEx publishes it. Its v8 files number their rows."""
    table = bulk.rename_axis("Name").reset_index()
    table.insert(1, "Description", table["Name"] if symbols is None else list(symbols))
    head = "#1.3\n{}\t{}\t2\t0\n" if v8 else "#1.2\n{}\t{}\n"
    body = table.to_csv(sep="\t", index=v8, index_label="id" if v8 else None, lineterminator="\n")
    return gzip.compress((head.format(*bulk.shape) + body).encode(), compresslevel=1)
