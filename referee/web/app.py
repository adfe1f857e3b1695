"""The application factory."""

from datetime import timedelta
from importlib.resources import files

from flask import Blueprint, Flask, Response, request
from flask_wtf.csrf import CSRFProtect  # type: ignore[import-untyped]

from referee.report.pages import install
from referee.service.site import Site
from referee.web import auditing, auth, bodies, errors, rate_limits
from referee.web.blueprints import API, BLUEPRINTS
from referee.web.body_limits import MAX_BODY

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def create_app(site: Site) -> Flask:
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=site.secret,
        MAX_CONTENT_LENGTH=MAX_BODY,
        MAX_FORM_MEMORY_SIZE=MAX_BODY,  # a roster's preview sends the file back in a field
        # Browsers share cookies among the ports of a host, so each site names its own.
        SESSION_COOKIE_NAME=f"pikk-{site.label[:8]}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
        WTF_CSRF_TIME_LIMIT=None,
    )
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    install(app.jinja_env)
    auth.install(app, site)
    auditing.install(app)
    rate_limits.install(app)
    bodies.install(app)
    errors.install(app)
    # The API takes no cookie, so a forged request to it carries no rights.
    CSRFProtect(app).exempt(API)

    assets = Blueprint("assets", __name__, str(files("referee.report") / "static"), "/assets")
    for blueprint in (assets, *BLUEPRINTS):
        app.register_blueprint(blueprint)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if not (request.endpoint or "").endswith("static"):
            response.headers.setdefault("Cache-Control", "no-store")
        return response

    # Left to the first requests, a hall full of viewers would each compile them at once.
    for template in app.jinja_env.list_templates():
        app.jinja_env.get_template(template)
    return app
