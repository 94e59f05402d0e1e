"""moto's server, with two routes of our own: to choose what DescribeCluster says, and to look up issued keys."""

import json
import logging
import sys

from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from moto.sts.models import sts_backends
from werkzeug.serving import run_simple
from werkzeug.wrappers import Request, Response

moto = DomainDispatcherApplication(create_backend_app)
overrides = {}


def with_overrides(body):
    described = json.loads(body)
    cluster = described.get("cluster")
    if cluster:
        cluster.update(overrides.get(cluster["arn"], {}))
        described["cluster"] = {key: value for key, value in cluster.items() if value is not None}
    return json.dumps(described)


def identity_of(access_key_id):
    for account in list(sts_backends.values()):
        for backend in list(account.values()):
            for role in backend.assumed_roles:
                if role.access_key_id == access_key_id:
                    return {
                        "arn": role.role_arn,
                        "secretAccessKey": role.secret_access_key,
                        "sessionToken": role.session_token,
                        "externalId": role.external_id,
                    }
    return None


@Request.application
def application(request):
    if request.path == "/test-support/clusters":
        overrides.update(request.get_json(force=True))
        return Response("{}")
    if request.path == "/test-support/identity":
        return Response(json.dumps(identity_of(request.args["key"])))
    if request.method == "GET" and request.path.startswith("/clusters/") and request.path.count("/") == 2:
        response = Response.from_app(moto, request.environ, buffered=True)
        response.set_data(with_overrides(response.get_data()))
        return response
    return moto


logging.getLogger("werkzeug").setLevel(logging.WARNING)
run_simple("127.0.0.1", int(sys.argv[1]), application, threaded=True)
