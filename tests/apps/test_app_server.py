from http.client import HTTPConnection

from tests.support.browser import serve_app

WEBSOCKET_HEADERS = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def request_session(address, host_name):
    """Ask the local app at `address` for a session under `host_name`, and return the status."""
    port = int(address.rpartition(":")[2])
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    headers = {"Host": f"{host_name}:{port}", "Origin": f"http://{host_name}:{port}"}
    connection.request("GET", "/_stcore/stream", headers=WEBSOCKET_HEADERS | headers)
    status = connection.getresponse().status
    connection.close()
    return status


def test_app_accepts_only_local_host_names(workspace):
    with serve_app(workspace.path) as address:
        host_names = ("localhost", "127.0.0.1", "rebound.invalid")
        assert [request_session(address, name) for name in host_names] == [101, 101, 403]
