"""The first promise, held against the names that the releases 316593a and fa9792f offered."""

import inspect
from pathlib import Path

import penblend
from penblend.cli.main import app
from penblend.serve.app import build_app
from penblend.serve.served import Served

FIXTURES = Path(__file__).parents[1] / "fixtures"


def python_names():
    for name in penblend.__all__:
        yield f"python {name}"
        if not inspect.isclass(thing := getattr(penblend, name)):
            yield from arguments(name, thing)
            continue
        for member in {*vars(thing), *getattr(thing, "__dataclass_fields__", ())}:
            yield f"python {name}.{member}"
            if not member.startswith("_") and callable(method := getattr(thing, member, None)):
                yield from arguments(f"{name}.{member}", method)


def arguments(name, function):
    return (f"python {name}({own})" for own in inspect.signature(function).parameters)


def flags():
    for command in (name for name in app if not name.startswith("-")):
        for argument in app[command].assemble_argument_collection():
            yield from (f"command {command} {name}" for name in argument.names)


def routes(model):
    served = build_app(Served(model), ["*"])
    for route in served.routes:
        yield from (f"route {method} {route.path}" for method in route.methods)
    for name, schema in served.openapi()["components"]["schemas"].items():
        yield from (f"field {name}.{field}" for field in schema["properties"])


def test_every_released_name_flag_and_route_is_still_there():
    recorded = [
        name
        for n in (2, 3)
        for name in (FIXTURES / f"format-{n}/surface.txt").read_text().splitlines()
    ]
    model = penblend.load(FIXTURES / "format-1/slots")
    assert set(recorded) - {*python_names(), *flags(), *routes(model)} == set()
