"""What a program can see of penblend, as plain data to compare with a release's record of it."""

import inspect
import warnings
from dataclasses import astuple

import penblend
from penblend.cli.main import app
from penblend.serve.app import build_app

SOURCES = [
    "The soup was awful today.",
    "Our view seemed poor at table 12! We thought the bread was nasty last night.",
    "The garden was lovely on Sunday.",
    "The room at www.inn.example was dreadful for $40.",
    "The zeppelin was awful 😀 today.",
    "  12 ",
]


def behaviour(model):
    """Ranked and protected rewrites, and seeded samples."""
    first, second = model.styles
    rewrites = {
        "default": {"to": second},
        "back": {"to": first, "from_style": second},
        "strong": {"to": second, "strength": 2, "candidates": 6},
        "kept": {"to": second, "keep": ["awful", "bread"]},
        "guided": {"to": second, "guidance": 1},
        "controlled": {"to": second, "controls": {"length": 0.7}},
        "mapped": {"to": second, "mapping": "slotwise"},
    }
    samples = {
        "default": {},
        "style": {"style": second, "temperature": 1.1, "top_p": 0.9},
        "blend": {"blend": {first: 0.3, second: 0.7}},
        "independent": {"blend": {first: 1, second: 1}, "independent": True, "raw": True},
    }
    found = {}
    for name, options in rewrites.items():
        try:
            results = model.rewrite(SOURCES, **options)
            found[f"rewrite {name}"] = [list(astuple(result)[1:4]) for result in results]
        except penblend.PenblendError:
            found[f"rewrite {name}"] = "refused"
    with warnings.catch_warnings(action="ignore", category=penblend.PenblendWarning):
        for name, options in samples.items():
            found[f"generate {name}"] = [[s, s.style] for s in model.generate(5, seed=3, **options)]
    return found


def surface(model):
    """A line for each public name, argument, flag, route and field."""
    return sorted({*_python(), *_commands(), *_routes(model)})


def _python():
    for name in penblend.__all__:
        yield f"python {name}"
        if not inspect.isclass(thing := getattr(penblend, name)):
            yield from _arguments(name, thing)
            continue
        for member in {*vars(thing), *getattr(thing, "__dataclass_fields__", ())}:
            if not member.startswith("_"):
                yield f"python {name}.{member}"
                if callable(method := getattr(thing, member, None)):
                    yield from _arguments(f"{name}.{member}", method)


def _arguments(name, function):
    for place, own in enumerate(inspect.signature(function).parameters.values()):
        where = "keyword" if own.kind is own.KEYWORD_ONLY else place
        default = "" if own.default is own.empty else f"={own.default!r}"
        yield f"python {name}({where}: {own.name}{default})"


def _commands():
    for command in (name for name in app if not name.startswith("-")):
        for argument in app[command].assemble_argument_collection():
            yield from (f"command {command} {name}" for name in argument.names)


def _routes(model):
    served = build_app(model, ["*"])
    for route in served.routes:
        yield from (f"route {method} {route.path}" for method in route.methods)
    for name, schema in served.openapi()["components"]["schemas"].items():
        yield from (f"field {name}.{field}" for field in schema["properties"])
