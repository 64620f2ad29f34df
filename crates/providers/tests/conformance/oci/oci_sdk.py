"""Has Oracle's SDK make each recorded call again and read its reply, then sign in to the stand-in in all three ways.

Usage: oci_sdk.py CASE.json. Prints the calls that the SDK disagrees with, by index, as JSON.
"""

import inspect
import io
import json
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import oci
from oci._vendor import requests
from oci.auth.certificate_retriever import UrlBasedCertificateRetriever
from oci.auth.federation_client import X509FederationClient
from oci.auth.session_key_supplier import SessionKeySupplier
from oci.auth.signers import SecurityTokenSigner
from oci.auth.signers.oke_workload_identity_resource_principal_signer import OkeWorkloadIdentityResourcePrincipalSigner

Json = dict[str, Any]
GUARDS = ("if-match", "opc-retry-token")
CLIENTS = {
    "20180222": [oci.container_engine.ContainerEngineClient],
    "20160918": [oci.core.ComputeManagementClient, oci.core.ComputeClient, oci.work_requests.WorkRequestClient],
}


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()


def require_same(ours: object, theirs: object) -> None:
    if ours != theirs:
        raise ValueError(f"{ours} is {theirs} to the SDK")


def without_nulls(value: object) -> object:
    """The SDK leaves nulls out, and writes times in its own way."""
    if isinstance(value, dict):
        return {key: key.startswith("time") or without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


class Replay:
    """One recorded call. It serves as the SDK's transport, so nothing is sent."""

    def __init__(self, call: Json, config: Json, signer: object) -> None:
        self.call, self.url, self.sent = call, urlsplit(call["target"]), requests.PreparedRequest()
        self.host = f"http://{call['headers']['host']}"
        name = snake_case(call["name"])
        kind = next(kind for kind in CLIENTS[self.url.path.split("/")[1]] if hasattr(kind, name))
        self.client = kind(config, signer=signer, service_endpoint=self.host)
        self.client.base_client.session.send = self.send
        self.operation, self.signer, self.read = getattr(self.client, name), signer, None

    def send(self, request: object, **_: object) -> object:
        self.sent, reply = request, requests.Response()
        reply.status_code, reply.raw = self.call["status"], io.BytesIO(self.call["reply"].encode())
        reply.headers.update(self.call["reply_headers"])
        return reply

    def arguments(self) -> Json:
        """The SDK refuses an argument that the operation lacks, and a value that an enum lacks."""
        given: Json = {snake_case(name): value for name, value in parse_qsl(self.url.query)}
        given |= {snake_case(name): self.call["headers"][name] for name in GUARDS if name in self.call["headers"]}
        ids = [part for part in self.url.path.split("/") if part.startswith("ocid1.")]
        for name in inspect.signature(self.operation).parameters:
            if name.endswith("_details"):
                model = name.title().replace("_", "")
                given[name] = self.client.base_client.deserialize_response_data(self.call["body"].encode(), model)
            elif name not in (*given, "kwargs"):
                given[name] = ids.pop(0)
        return given

    def check_request(self) -> None:
        self.read = self.operation(**self.arguments(), retry_strategy=oci.retry.NoneRetryStrategy()).data
        theirs = urlsplit(self.sent.url)
        require_same((self.call["method"], self.url.path), (self.sent.method, theirs.path))
        require_same(sorted(parse_qsl(self.url.query)), sorted(parse_qsl(theirs.query)))
        require_same(json.loads(self.call["body"] or "null"), json.loads(self.sent.body or "null"))
        for name in GUARDS:
            require_same(self.call["headers"].get(name), self.sent.headers.get(name))

    def check_signature(self) -> None:
        """The scheme is deterministic, so the same date must give the same signature."""
        headers, url = self.call["headers"], self.host + self.call["target"]
        request = requests.Request(self.call["method"], url, {"date": headers["date"]}, data=self.call["body"])
        request.auth = self.signer
        fields = re.compile(r'(\w+)="([^"]*)"').findall
        require_same(dict(fields(headers["authorization"])), dict(fields(request.prepare().headers["authorization"])))

    def check_reply(self) -> None:
        """A field or a state that the SDK's model lacks does not survive the round trip."""
        theirs = self.client.base_client.sanitize_for_serialization(self.read)
        require_same(without_nulls(json.loads(self.call["reply"] or "null")), without_nulls(theirs))


def fault_in(replay: Replay) -> str | None:
    checks = {"request": replay.check_request, "signature": replay.check_signature, "reply": replay.check_reply}
    for part, check in checks.items():
        try:
            check()
        except ValueError as error:
            print(replay.call["name"], part, error, file=sys.stderr)
            return part
    return None


def instance_principal(env: dict[str, str]) -> object:
    def certificate(name: str, **more: str) -> UrlBasedCertificateRetriever:
        url = f"{env['OCI_METADATA_BASE_URL']}/identity/{name}"
        return UrlBasedCertificateRetriever(certificate_url=url, headers={"Authorization": "Bearer Oracle"}, **more)

    leaf = certificate("cert.pem", private_key_url=f"{env['OCI_METADATA_BASE_URL']}/identity/key.pem")
    keys = SessionKeySupplier()
    token = X509FederationClient(
        federation_endpoint=f"{env['OCI_SDK_AUTH_CLIENT_REGION_URL']}/v1/x509",
        tenancy_id=oci.auth.auth_utils.get_tenancy_id_from_certificate(leaf.get_certificate_as_certificate()),
        session_key_supplier=keys,
        leaf_certificate_retriever=leaf,
        intermediate_certificate_retrievers=[certificate("intermediate.pem")],
    ).get_security_token()
    return SecurityTokenSigner(token, keys.get_key_pair()["private"])


def workload_identity(env: dict[str, str]) -> object:
    token = Path(env["OCI_KUBERNETES_SERVICE_ACCOUNT_TOKEN_PATH"]).read_text()
    return OkeWorkloadIdentityResourcePrincipalSigner(
        oci.auth.signers.resource_principals_signer.SuppliedServiceAccountTokenProvider(token),
        env["OCI_KUBERNETES_SERVICE_ACCOUNT_CERT_PATH"],
        env["KUBERNETES_SERVICE_HOST"],
        env["OCI_KUBERNETES_PROXYMUX_SERVICE_PORT"],
    )


def main(path: str) -> None:
    case = json.loads(Path(path).read_text())
    env = case["env"]
    config = oci.config.from_file(env["OCI_CONFIG_FILE"])
    api_key = oci.signer.Signer(config["tenancy"], config["user"], config["fingerprint"], config["key_file"])
    faults = {index: fault_in(Replay(call, config, api_key)) for index, call in enumerate(case["calls"])}
    for signer in (api_key, instance_principal(env), workload_identity(env)):
        oke = oci.container_engine.ContainerEngineClient(
            config, signer=signer, service_endpoint=env["OKE_HOST_OVERRIDE"]
        )
        require_same(case["pool"], oke.get_node_pool(case["pool"]).data.id)
    print(json.dumps({index: fault for index, fault in faults.items() if fault}))


if __name__ == "__main__":
    main(sys.argv[1])
