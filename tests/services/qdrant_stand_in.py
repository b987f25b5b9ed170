"""The routes of a Qdrant server that the index uses, answered by the client's local mode."""

import json
import threading
import warnings
from http.server import BaseHTTPRequestHandler, HTTPServer

from pydantic_core import to_jsonable_python
from qdrant_client import QdrantClient, models

_DONE = {"operation_id": 0, "status": "completed"}


def _answer(client, name, route, body):
    match route:
        case "GET exists":
            return {"exists": client.collection_exists(name)}
        case "GET ":
            return client.get_collection(name)
        case "PUT ":
            return client.create_collection(name, models.CreateCollection(**body).vectors)
        case "POST points":
            return client.retrieve(name, body["ids"])
        case "POST points/query/batch":
            with warnings.catch_warnings(action="ignore"):
                return client.query_batch_points(name, models.QueryRequestBatch(**body).searches)
        case "PUT points" if "batch" in body:
            client.upsert(name, models.PointsBatch(**body).batch)
        case "PUT points":
            client.upsert(name, models.PointsList(**body).points)
        case "POST points/delete":
            client.delete(name, body.get("points") or models.Filter(**body["filter"]))
        case "POST points/payload":
            client.set_payload(name, body["payload"], models.Filter(**body["filter"]))
        case _:
            assert route == "PUT index"
    return _DONE


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        _, _, name, *rest = self.path.partition("?")[0].split("/")
        body = json.loads(self.rfile.read(int(self.headers["content-length"] or 0)) or "{}")
        try:
            route = f"{self.command} {'/'.join(rest)}"
            status, result = 200, _answer(self.server.client, name, route, body)
        except ValueError:
            status, result = 404, None
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps({"result": to_jsonable_python(result)}).encode())

    do_PUT = do_POST = do_GET

    def log_message(self, *_):
        pass


class Qdrant:
    """It keeps its port and its points when it is stopped and started."""

    def __init__(self):
        self.client, self._port = QdrantClient(":memory:"), 0

    def start(self):
        self._server = HTTPServer(("127.0.0.1", self._port), _Handler)
        self._server.client, self._port = self.client, self._server.server_port
        self.url = f"http://127.0.0.1:{self._port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def stop(self, *_):
        self._server.shutdown()
        self._server.server_close()

    __enter__, __exit__ = start, stop
