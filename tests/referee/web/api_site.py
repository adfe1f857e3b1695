"""One running site for a whole module of API tests, and its routes as its own document gives them."""

import pytest
import requests

from tests.serving import ORGANISER, Served


@pytest.fixture(scope="module", name="site")
def shared_site(tmp_path_factory):
    served = Served(tmp_path_factory.mktemp("site"), "--workers", 1)
    yield served
    served.stop()
    assert "Traceback" not in served.errors(), served.errors()


def operations(site):
    for path, methods in site.get("/openapi.json", None)["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), path, operation


def send(site, method, path, content, token=ORGANISER, **headers):
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    return requests.request(method, f"{site.url}/api/v1{path}", data=content, headers=headers, timeout=60)


def refused(response, status):
    assert response.status_code == status, f"{response.request.method} {response.url}: {response.text}"
    assert list(response.json()) == ["error"]
    sentence = response.json()["error"]
    assert sentence.endswith((".", "?")) and "\n" not in sentence and len(sentence) < 300, sentence
    return sentence
