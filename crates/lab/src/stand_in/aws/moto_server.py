"""Serves moto on a loopback port, which it prints, until its input ends. Each stand-in has an account of its own."""

import hashlib
import io
import json
import logging
import os
import re
import sys
import threading
import traceback
from collections.abc import Iterable
from functools import cache
from urllib.parse import parse_qsl, urlencode
from wsgiref.types import StartResponse, WSGIEnvironment
from xml.sax.saxutils import escape

import boto3
import moto_lifecycle
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.client import BaseClient
from botocore.config import Config
from botocore.credentials import Credentials
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from moto_controls import REGION, Controls
from werkzeug import Request, Response
from werkzeug.serving import make_server

ACCOUNT, PAGE_SIZE = "x-moto-account-id", "x-page-size"
AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(\w+)/\d+/([\w-]+)/(\w+)/aws4_request, ?SignedHeaders=([^,]+), ?Signature=(\w+)"
)
MOTO = DomainDispatcherApplication(create_backend_app)
# moto is not thread-safe, and neither is making a client.
STATE, CLIENTS = threading.Lock(), threading.Lock()
CALLER = threading.local()


def secret_of(key: str) -> str:
    return f"secret-of-{key}"


def signature_fault(request: Request) -> str | None:
    """Signs the request again with botocore. Like AWS, it quotes the request if the two differ."""
    match = AUTHORIZATION.fullmatch(request.headers.get("Authorization", ""))
    if not match:
        return "The request is not signed."
    key, region, service, names, signature = match.groups()
    headers = {name: request.headers[name] for name in names.split(";")}
    payload = hashlib.sha256(request.get_data()).hexdigest()
    copy = AWSRequest(request.method, request.url, headers, request.get_data())
    copy.context["timestamp"] = request.headers["X-Amz-Date"]
    signer = SigV4Auth(Credentials(key, secret_of(key)), service, region)
    canonical = signer.canonical_request(copy)
    expected = signer.signature(signer.string_to_sign(copy, canonical), copy)
    if signature == expected and canonical.endswith(payload):
        return None
    return f"The request signature we calculated does not match.\n\nThe Canonical String should have been\n{canonical}"


def call_moto(request: Request) -> Response:
    if fault := signature_fault(request):
        error = f"<Error><Code>SignatureDoesNotMatch</Code><Message>{escape(fault)}</Message></Error>"
        return Response(f"<ErrorResponse>{error}</ErrorResponse>", 403)
    body = request.get_data()
    if PAGE_SIZE in request.headers and request.method == "POST":
        body = urlencode(dict(parse_qsl(body.decode())) | {"MaxRecords": request.headers[PAGE_SIZE]}).encode()
    environ = request.environ | {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
    with STATE:
        return Response.from_app(MOTO, environ, buffered=True)


@cache
def client(service: str) -> BaseClient:
    def add_account(request: AWSRequest, **_: object) -> None:
        request.headers[ACCOUNT] = CALLER.account

    session = boto3.Session("ADMIN", secret_of("ADMIN"), region_name=REGION)
    once = Config(retries={"total_max_attempts": 1})
    made = session.client(service, endpoint_url=f"http://127.0.0.1:{SERVER.server_port}", config=once)
    made.meta.events.register("before-send", add_account)
    return made


def control(request: Request) -> object:
    """/lab/SERVICE/OPERATION is an owner's call through boto3, and /lab/VERB is one of the controls."""
    arguments, CALLER.account = json.loads(request.get_data()), request.headers[ACCOUNT]
    *service, verb = request.path.removeprefix("/lab/").split("/")
    if service:
        with CLIENTS:
            operation = getattr(client(service[0]), verb)
        return operation(**arguments)
    with STATE:
        return getattr(Controls(CALLER.account), verb)(*arguments)


def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    request = Request(environ)
    try:
        is_control = request.path.startswith("/lab/")
        response = Response(json.dumps(control(request), default=str)) if is_control else call_moto(request)
    except Exception:
        response = Response(traceback.format_exc(), 500)
    return response(environ, start_response)


if __name__ == "__main__":
    logging.getLogger("werkzeug").disabled = True
    moto_lifecycle.install()
    SERVER = make_server("127.0.0.1", 0, serve, threaded=True)
    threading.Thread(target=SERVER.serve_forever, daemon=True).start()
    print(SERVER.server_port, flush=True)
    sys.stdin.read()
    os._exit(0)
