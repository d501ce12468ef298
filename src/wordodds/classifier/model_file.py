"""The model file: safetensors arrays and one JSON description, with a checksum. docs/model-file.md has the layout.

Nothing in a file is run, and every array is checked before a kernel can index with it.
"""

import json
import os
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from wordodds.classifier.model import Model
from wordodds.classifier.plan import Plan, options_from_json
from wordodds.classifier.recipes import Counts, Named
from wordodds.classifier.stored_arrays import Damaged, Stored, Storing, require
from wordodds.classifier.topic_block import TopicBlock
from wordodds.corpus.limits import MOST_CLASSES
from wordodds.corpus.options import Columns
from wordodds.features.lda import LDA
from wordodds.features.lsi import LSI
from wordodds.methods.scorer import IMPOSSIBLE, Block, Scorer
from wordodds.methods.targets import class_array
from wordodds.methods.weights import from_levels, to_levels
from wordodds.runtime.errors import WordoddsError, WrongTypeError
from wordodds.runtime.files import PathLike, atomic_path, is_device
from wordodds.runtime.rows import Rows
from wordodds.text.analyzer import Analyzer, Tokenizer
from wordodds.text.vocabulary import Vocabulary
from wordodds.validation.calibration import Calibration

T = TypeVar("T")

FORMAT = 1
_KEY = "wordodds"  # One key only: safetensors writes several in a random order.
# After the header's length. A file that merely mentions the word is foreign, not damaged.
_MAGIC = b'{"__metadata__":{"%b":' % _KEY.encode()
# What reading values of the wrong kind or shape can raise.
_FAULTS = (
    SafetensorError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    ArithmeticError,
    RecursionError,
    zlib.error,
)
# These bounds are far past what training gives, and keep every score and probability finite.
_MOST_EXPONENT, _MOST_IDF = 90, 1000
_CALIBRATION = {
    "scale": (1e-30, 1e40),
    "power": (0, 2),
    "usual_length": (1, 1e12),
    "shortest": (1, 1e12),
    "offset": (-1e30, 1e30),
}


def save_model(model: Model, path: PathLike) -> None:
    header, arrays = _encode(model)
    # `save_file` would put a file of its own in place of a device, and make it private.
    with atomic_path(path) as temporary:
        temporary.write_bytes(save(arrays, {_KEY: header}))


def file_size(model: Model) -> int:
    """A little over the size that a model's file would have."""
    header, arrays = _encode(model)
    return len(json.dumps(header)) + sum(array.nbytes + 100 for array in arrays.values()) + 100


def load_model(path: PathLike, tokenizer: Tokenizer | None, finish: Callable[[Model], T]) -> T:
    """`finish` reads the model's options, so a failure in it means a damaged file too."""
    if not isinstance(path, str | os.PathLike):
        raise WrongTypeError(f"Expected the path of a model file, not {type(path).__name__}.")
    try:
        header, arrays = _read(path)
        try:
            return finish(_decode(header["model"], Stored(arrays, header["model"]["deflated"]), tokenizer))
        except WordoddsError as error:
            raise Damaged(f"settings: {str(error)[:200].rstrip('.')}") from None
    except OSError as error:
        raise WordoddsError(f"Cannot read the model {path}: {error.strerror or error}.") from None
    except WordoddsError:
        raise
    except (Damaged, *_FAULTS) as error:
        part = f" (its {error})" if isinstance(error, Damaged) else ""
        raise WordoddsError(
            f"{path} is damaged or cut short{part}. Copy it again, or train the model again."
        ) from None


def _read(path: PathLike) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    if is_device(path):
        raise WordoddsError(f"{path} is a pipe or a device. Save the model as a file first.")
    with open(path, "rb") as start:
        if start.read(8 + len(_MAGIC))[8:] != _MAGIC:
            raise WordoddsError(f"{path} is not a wordodds model. Make one with `wordodds train`.")
    with safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()[_KEY])
        if header["format"] > FORMAT:
            raise WordoddsError(
                f"{path} has format {header['format']}, and this wordodds reads up to {FORMAT}. Upgrade wordodds."
            )
        arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
    require(
        header["format"] == FORMAT and header["checksum"] == _checksum(header["model"], arrays), "checksum"
    )
    return header, arrays


def _checksum(description: dict[str, Any], arrays: dict[str, np.ndarray]) -> int:
    total = zlib.crc32(json.dumps(description, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(array.data, zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), total))
    return total


def _encode(model: Model) -> tuple[str, dict[str, np.ndarray]]:
    out, vocabulary = Storing(), model.vocabulary
    out.words("words", vocabulary.words)
    out.words("chars", vocabulary.chars)
    out.numbers("grams.steps", np.diff(vocabulary.grams.view(np.uint32)[1::2], prepend=np.uint32(0)))
    out.numbers("grams.words", vocabulary.grams.view(np.uint32)[::2])
    out.mask("terms", vocabulary.is_term)
    out.put("bias", model.scorer.bias)
    out.put("thresholds", model.calibration.thresholds)
    out.put("popularity", model.popularity)
    if model.counts is not None:
        out.layout("counts", model.counts.table)
        out.numbers("counts.values", model.counts.table.values)
        out.put("counts.class_docs", model.counts.class_docs)
    description = {
        "analyzer": model.analyzer.settings(),
        "classes": [_plain_label(label) for label in model.classes],
        "calibration": {
            name: value for name, value in vars(model.calibration).items() if name != "thresholds"
        },
        "blocks": [
            _encode_block(block, f"block{place}", out) for place, block in enumerate(model.scorer.blocks)
        ],
        "topics": [_encode_topics(block, f"topics{place}", out) for place, block in enumerate(model.topics)],
        "about": model.about,
        # Only a model with a size limit is compressed, since the others load faster as they are.
        "deflated": {} if model.about["options"]["max_size"] is None else out.deflate(),
    }
    description = json.loads(json.dumps(description))
    header = {"format": FORMAT, "checksum": _checksum(description, out.arrays), "model": description}
    return json.dumps(header, sort_keys=True, separators=(",", ":")), out.arrays


def _plain_label(label: Any) -> str | int | float:
    plain = label.item() if isinstance(label, np.generic) and label.dtype.kind in "biufU" else label
    if not isinstance(plain, str | int | float):
        raise WordoddsError(
            f"A model file holds labels that are strings, numbers or booleans, not {label!r}."
        )
    return plain


def _encode_block(block: Block, name: str, out: Storing) -> dict[str, Any]:
    if isinstance(block.weights, Rows):
        out.layout(name, block.weights)
    if block.quantised:
        levels, exponents = to_levels(block.weights)
        out.put(f"{name}.values", levels.reshape(-1))
        out.put(f"{name}.exponents", exponents)
    else:
        out.put(f"{name}.values", block.values)
    if block.idf is not None:  # It has few distinct values, one for each document count.
        palette, places = np.unique(block.idf, return_inverse=True)
        out.put(f"{name}.idf.palette", palette)
        out.numbers(f"{name}.idf.places", places)
    out.put(f"{name}.shared", block.shared)
    return {"first": block.first, "terms": block.shape[0], "tf": block.tf, "norm": block.norm}


def _encode_topics(topics: TopicBlock, name: str, out: Storing) -> dict[str, Any]:
    settings, arrays = topics.model.state()
    for part, array in arrays.items():
        out.put(f"{name}.model.{part}", array)
    out.mask(f"{name}.terms", topics.terms)
    out.put(f"{name}.idf", topics.idf)
    out.put(f"{name}.weights", topics.weights)
    return {"kind": type(topics.model).__name__, "settings": settings, "as_counts": topics.as_counts}


def _decode(description: dict[str, Any], stored: Stored, tokenizer: Tokenizer | None) -> Model:
    analyzer, labels = Analyzer.from_settings(description["analyzer"], tokenizer), description["classes"]
    plain = isinstance(labels, list) and all(isinstance(label, str | int | float) for label in labels)
    require(plain and 0 < len(set(labels)) == len(labels) <= MOST_CLASSES, "classes")
    count, vocabulary = len(labels), _decode_vocabulary(stored, analyzer)
    calibration = _decode_calibration(description["calibration"], stored, count)
    width = 1 if count == 2 and calibration.thresholds is None else count
    blocks = tuple(
        _decode_block(block, f"block{place}", stored, vocabulary.size, width)
        for place, block in enumerate(description["blocks"])
    )
    topics = tuple(
        _decode_topics(block, f"topics{place}", stored, vocabulary.size, width)
        for place, block in enumerate(description["topics"])
    )
    scorer = Scorer(blocks, stored.floats("bias", count).astype(float))
    require(scorer.bias.max() > IMPOSSIBLE / 1e10 and (blocks or topics), "weights")
    counts = _decode_counts(stored, vocabulary.size, count) if "counts.values" in stored.arrays else None
    popularity = None if counts else stored.numbers("popularity", vocabulary.first_char, 256)
    parts = (scorer, calibration, topics, counts, popularity, description["about"])
    model = Model(analyzer, vocabulary, class_array(labels), *parts)
    _check_about(model)
    return model


def _decode_calibration(settings: dict[str, Any], stored: Stored, classes: int) -> Calibration:
    numbers: Any = {name: float(settings[name]) for name in _CALIBRATION}
    sound = all(low <= numbers[name] <= high for name, (low, high) in _CALIBRATION.items())
    require(sound and isinstance(settings["at_least_one"], bool), "calibration")
    thresholds = stored.floats("thresholds", classes, optional=True)
    return Calibration(**numbers, at_least_one=settings["at_least_one"], thresholds=thresholds)


def _decode_counts(stored: Stored, terms: int, classes: int) -> Counts:
    table = stored.layout("counts", terms, classes)
    values = stored.floats("counts.values", len(table.columns)).astype(float)
    class_docs = stored.floats("counts.class_docs", classes).astype(float)
    require(values.min(initial=0) >= 0 and class_docs.min() >= 0 and class_docs.any(), "counts")
    return Counts(table._replace(values=values), class_docs)


def _check_about(model: Model) -> None:
    """Whatever a command reads from `about` must be of the kind that training writes."""
    about, estimate = model.about, model.about["estimate"]
    options = options_from_json(about["options"])
    # The analyzer has the stop words. A string here would be taken for the name of a file to read.
    require(isinstance(options["vectorizer"].stop_words, list | None) and "calibrate" in options, "options")
    recipe = Plan.of({**options, "vectorizer": options["vectorizer"].unfitted(stop_words=None)}).recipes[0]
    require(about["absent"] is (isinstance(recipe, Named) and recipe.counts_absence), "options")
    require(
        model.counts is None or (recipe.subtracts and not model.multi_label and not model.topics), "options"
    )
    shares = [trial["accuracy"] for trial in about["trials"]]
    shares += [trial["share"] for trial in about["trials"] if trial["share"] is not None]
    names = [about["description"], *(trial["name"] for trial in about["trials"])]
    if estimate is not None:
        low, high = estimate["accuracy_interval"]
        shares, names = [*shares, estimate["accuracy"], low, high], [*names, estimate["protocol"]]
        shares += [estimate["precision_at_1"]] if model.multi_label else []
    require(
        all(-1e6 < share < 1e6 for share in shares)
        and all(isinstance(name, str) for name in names)
        and isinstance(about["trials"], list)
        and type(about["rows"]) is int
        and 0 <= about["rows"] < 2**63
        and isinstance(model.columns, Columns | None),
        "description",
    )


def _decode_vocabulary(stored: Stored, analyzer: Analyzer) -> Vocabulary:
    words, chars = stored.words("words"), stored.words("chars")
    last_words = stored.numbers("grams.words", None, words.size)
    prefixes = np.cumsum(stored.numbers("grams.steps", len(last_words), 2**31), dtype=np.uint64)
    grams = prefixes << np.uint64(32) | last_words
    require(prefixes.max(initial=0) < 2**31 and bool((grams[1:] > grams[:-1]).all()), "n-grams")
    # Longer n-grams follow shorter ones, so a few steps along the levels must pass them all.
    edge = words.size
    for _ in range(analyzer.ngrams - 1):
        edge = words.size + int(np.searchsorted(prefixes, edge))
    require(
        edge == words.size + len(grams) and (chars.size == 0 or analyzer.char_ngrams is not None), "n-grams"
    )
    return Vocabulary(
        words, grams, chars, stored.mask("terms", edge + chars.size) if "terms" in stored.arrays else None
    )


def _decode_block(settings: dict[str, Any], name: str, stored: Stored, columns: int, width: int) -> Block:
    first, terms, tf, norm = values = [settings[key] for key in ("first", "terms", "tf", "norm")]
    require(
        all(type(value) is int and value >= 0 for value in values)
        and first + terms <= columns
        and max(tf, norm) <= 2,
        name,
    )
    layout = stored.layout(name, terms, width) if f"{name}.lengths" in stored.arrays else None
    flat = stored.floats(f"{name}.values", terms * width if layout is None else len(layout.columns))
    require(flat.dtype in (np.int8, np.float32, np.float64), name)
    weights = flat.reshape(terms, width) if layout is None else layout._replace(values=flat)
    block = Block(weights, stored.floats(f"{name}.shared", width, optional=True), first, tf, None, norm)
    if flat.dtype == np.int8:
        exponents = stored.floats(f"{name}.exponents", terms)
        require(exponents.dtype == np.int8 and exponents.max(initial=0) <= _MOST_EXPONENT, name)
        block = replace(
            block,
            weights=from_levels(weights, flat.reshape(terms, width) if layout is None else flat, exponents),
            quantised=True,
        )
    if (palette := stored.floats(f"{name}.idf.palette", None, optional=True)) is not None:
        require(0 <= palette.min(initial=0) <= palette.max(initial=0) < _MOST_IDF, name)
        block = replace(
            block, idf=palette.astype(float)[stored.numbers(f"{name}.idf.places", terms, len(palette))]
        )
    return block


def _decode_topics(
    settings: dict[str, Any], name: str, stored: Stored, columns: int, width: int
) -> TopicBlock:
    arrays = {
        key.rpartition(".")[2]: array
        for key, array in stored.arrays.items()
        if key.startswith(f"{name}.model.")
    }
    model = (LSI if settings["kind"] == "LSI" else LDA).from_state(settings["settings"], arrays)
    terms, (size, inputs) = stored.mask(f"{name}.terms", columns), model.components_.shape
    require(terms.sum() == inputs, "topics")
    idf = stored.floats(f"{name}.idf", inputs, optional=True)
    require(idf is None or 0 <= idf.min() <= idf.max() < _MOST_IDF, "topics")
    weights = stored.floats(f"{name}.weights", (size, width))
    return TopicBlock(model, terms, idf, bool(settings["as_counts"]), weights)
