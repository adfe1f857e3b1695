"""Every route of the site. Importing a subject's modules declares its routes."""

from importlib import import_module
from pkgutil import iter_modules

from referee.web.api import routes
from referee.web.monitoring import pages as monitoring
from referee.web.pages import form_fields, routing

for _subject in (
    "api",
    "people",
    "bots",
    "leagues",
    "ladders",
    "challenges",
    "results",
    "monitoring",
    "pages",
):
    _package = import_module(f"referee.web.{_subject}")
    for _module in iter_modules(_package.__path__):
        import_module(f"{_package.__name__}.{_module.name}")

API = routes.blueprint
BLUEPRINTS = API, routing.blueprint, form_fields.blueprint, monitoring.blueprint
