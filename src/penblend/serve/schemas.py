"""What the API takes and gives. The bounds keep any one request short."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from penblend.errors import PenblendError
from penblend.rewriting.results import Status
from penblend.text.limits import (
    MAX_CANDIDATES,
    MAX_REQUEST_CHARACTERS,
    MAX_REQUEST_ITEMS,
    MAX_STRENGTH,
)


def bounded(texts: list[str]) -> list[str]:
    """Refuse texts that are too long for one request."""
    if sum(map(len, texts)) > MAX_REQUEST_CHARACTERS:
        raise PenblendError(f"Send at most {MAX_REQUEST_CHARACTERS:,} characters at once.")
    return texts


Text = Annotated[str, Field(max_length=MAX_REQUEST_CHARACTERS)]
Texts = Annotated[list[str], Field(max_length=MAX_REQUEST_ITEMS), AfterValidator(bounded)]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class GenerateRequest(Request):
    n: int = Field(default=10, ge=0, le=MAX_REQUEST_ITEMS)
    style: str | None = None
    blend: dict[str, float] | None = None
    mix: dict[str, float] | None = None
    seed: int | None = None
    temperature: float | None = None
    start: str = ""
    about: str = ""
    sentences: int = 1


class TextsRequest(Request):
    texts: Texts


class RewriteRequest(TextsRequest):
    to: str | None = None
    from_style: str | None = None
    strength: float = Field(default=1, ge=0, le=MAX_STRENGTH)
    controls: dict[str, float | str] | None = None
    keep: Texts = []
    change_names: bool = False
    candidates: int | None = Field(default=None, ge=1, le=MAX_CANDIDATES)
    plain: bool = False
    mapping: str | None = None
    n: int = Field(default=1, ge=1, le=MAX_CANDIDATES)
    blend: dict[str, float] | None = None
    paraphrase: bool = False
    also: str = ""
    proofread: bool = False
    glossary: dict[str, str] | None = None  # never a path, which would be one on the server


class DecodeRequest(Request):
    vectors: list[list[float]] = Field(max_length=MAX_REQUEST_ITEMS)


class ContentPart(BaseModel):
    type: str
    text: str = ""


class ChatMessage(BaseModel):
    role: str
    content: str | list[ContentPart] | None = None


class ChatRequest(BaseModel):
    """OpenAI's other fields are ignored, since programs send them unasked."""

    model: str
    messages: list[ChatMessage]
    stream: bool | None = None
    n: Literal[1] | None = None


class WalkRequest(Request):
    texts: Texts = Field(min_length=2, max_length=2)


class WordRequest(Request):
    word: str  # a .docx file, in base64


class EditorSettings(Request):
    to: str
    described: bool = False  # `to` is then a description, and no style's name
    strength: float
    controls: dict[str, float | str]
    keep: Texts
    also: str
    proofread: bool = False
    glossary: Text = ""  # its rows, as they were typed or pasted


class EditorRequest(Request):
    """The server keeps nothing, so each of the editor's requests brings the whole document."""

    text: Text
    suffix: str  # of the file that the text came from
    word: str | None = None  # a .docx file in base64, which is read in place of the text
    settings: EditorSettings


class PlacesRequest(EditorRequest):
    places: list[int] = Field(max_length=MAX_REQUEST_CHARACTERS)


class Wording(Request):
    place: int
    prose: Text


class WordingsRequest(EditorRequest):
    wordings: list[Wording] = Field(max_length=MAX_REQUEST_CHARACTERS)


class SaveWordRequest(WordingsRequest):
    word: str
    tracked: bool


class Pair(Request):
    source: Text
    target: Text


class PairsRequest(Request):
    pairs: list[Pair]


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str


class Styles(BaseModel):
    styles: list[str]
    paired: bool


class Sample(BaseModel):
    text: str
    style: str


class Samples(BaseModel):
    """There are fewer than were asked for if the filters dropped too many."""

    samples: list[Sample]


class Edit(BaseModel):
    kind: Literal["kept", "removed", "added"]
    text: str


class PlacedEdit(Edit):
    start: int
    end: int


class Choice(BaseModel):
    text: str
    score: float
    edits: list[PlacedEdit]


class Result(BaseModel):
    source: str
    text: str
    status: Status
    reason: str
    edits: list[Edit]
    choices: list[Choice]


class Results(BaseModel):
    results: list[Result]


class Encoded(BaseModel):
    vectors: list[list[float]]


class Decoded(BaseModel):
    texts: list[str]


class Problem(BaseModel):
    error: str
