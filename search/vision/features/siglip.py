"""SigLIP 2 (Tschannen et al. 2025) on ONNX Runtime: unit vectors that put photos and texts in one space."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from sentencepiece import SentencePieceProcessor

from search.vision.features.stages import Stage, Tokens, advance, encode, load_stages

PATCH_PX = 16
TEXT_TOKENS = 64  # every text is padded to this length, and its vector is read from the last position
SHORT_TOKENS = 12
TABLE_PAGE = 250  # rows of the token table in each member of the archive, which is read only when needed
TEXTS_AT_ONCE = 8


class PhotoTower:
    def __init__(self, archive: ZipFile, *, threads: int) -> None:
        self._embed, *self._layers, self._pool = _stages(archive, "photo", threads)
        self._side, self._in_halves = int(_array(archive, "photo/patches_a_side")), threads > 1

    def __call__(self, pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
        """(H, W, 3) RGB gives (D,). The photo is squeezed into a square, as in the model's training."""
        side = self._side
        square = np.asarray(Image.fromarray(pixels).resize((side * PATCH_PX,) * 2, Image.Resampling.BILINEAR))
        cut = square.reshape(side, PATCH_PX, side, PATCH_PX, 3).swapaxes(1, 2).reshape(1, side**2, -1)
        embedded = self._embed.run(None, {"inputs": cut.astype(np.float32) / 127.5 - 1})
        tokens = encode(self._layers, embedded, in_halves=self._in_halves)
        return unit(self._pool.run(None, {"inputs": tokens[None]})[0][0, 0])


class TextTower:
    """A short text takes a short cut, at under half the cost.

    The model reads the words in its first layer alone, and from there on works in some of the padding positions.
    The others hardly depend on the text, so their typical keys and values stand in for them.
    """

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._embed, *self._layers = _stages(archive, "text", 1)
        self._positions = _array(archive, "text/positions")
        self._tokeniser = SentencePieceProcessor(model_proto=archive.read("text/tokeniser"))
        self._has_short_cut = "text/working.npy" in archive.namelist()
        if self._has_short_cut:
            self._working, self._typical = _array(archive, "text/working"), _array(archive, "text/typical")

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(N, D). N may be 0. Words beyond the 63rd token are ignored."""
        ids = self.token_ids(texts)
        short = (ids[:, SHORT_TOKENS] == self._tokeniser.pad_id()) & self._has_short_cut
        vectors = np.empty((len(texts), self._positions.shape[1]), np.float32)
        for rows, route in ((np.flatnonzero(short), self._short_cut), (np.flatnonzero(~short), self._whole_way)):
            for start in range(0, len(rows), TEXTS_AT_ONCE):
                batch = rows[start : start + TEXTS_AT_ONCE]
                vectors[batch] = route(ids[batch])
        return unit(vectors)

    def token_ids(self, texts: Sequence[str]) -> NDArray[np.int64]:
        """(N, 64)."""
        ids = np.full((len(texts), TEXT_TOKENS), self._tokeniser.pad_id(), np.int64)
        for row, text in zip(ids, texts, strict=True):
            pieces = self._tokeniser.encode(text.lower().encode(errors="ignore"))[: TEXT_TOKENS - 1]
            row[: len(pieces) + 1] = [*pieces, self._tokeniser.eos_id()]
        return ids

    def knows(self, word: str) -> bool:
        """A word of any language is one token or a few long ones, whereas random letters fall into short ones."""
        return len(self._tokeniser.encode(f" {word.lower()}")) <= max(1, (len(word) + 1) // 4)

    def typical_keys_and_values(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(layers, 2, 64, D), the mean over some short texts."""
        *states, _ = self._states(self.token_ids(texts))
        return np.array([np.mean(tokens[2:], axis=1) for tokens in states])

    def _whole_way(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        *_, last = self._states(ids)
        return last[0][:, -1]

    def _states(self, ids: NDArray[np.int64]) -> Iterator[Tokens]:
        yield (tokens := self._embedded(ids, np.arange(TEXT_TOKENS)))
        for layer in self._layers:
            yield (tokens := advance(layer, tokens, [part[:, :0] for part in tokens[2:]]))

    def _short_cut(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        words, tokens = self._embedded(ids, np.arange(SHORT_TOKENS)), self._embedded(ids, self._working)
        for layer, typical in zip(self._layers, self._typical, strict=True):
            others = np.repeat(np.delete(typical, self._working, axis=1)[:, None], len(ids), axis=1)
            if layer is self._layers[0]:
                others[:, :, :SHORT_TOKENS] = words[2:]
            if layer is self._layers[-1]:
                others = np.concatenate([others, np.array(tokens[2:])[:, :, :-1]], axis=2)
                tokens = [part[:, -1:] for part in tokens]
            tokens = advance(layer, tokens, list(others))
        return tokens[0][:, -1]

    def _embedded(self, ids: NDArray[np.int64], positions: NDArray[np.int64]) -> Tokens:
        pages, rows = np.divmod(ids[:, positions], TABLE_PAGE)
        inputs = np.empty((*pages.shape, self._positions.shape[1]), np.float32)
        for page in np.unique(pages):
            inputs[pages == page] = from_bytes(_array(self._archive, f"table/{page}")[rows[pages == page]])
        embedded: Tokens = self._embed.run(None, {"inputs": inputs + self._positions[positions]})
        return embedded


def unit(vectors: NDArray[Any]) -> NDArray[np.float32]:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12), np.float32)


def to_bytes(vectors: NDArray[np.float32]) -> NDArray[np.int8]:
    """(N, D) gives (N, 4 + D): each row's scale, and then its numbers in eight bits."""
    scales = (np.abs(vectors).max(axis=1, keepdims=True) / 127 + 1e-12).astype("<f4")
    return np.hstack([scales.view(np.int8), np.round(vectors / scales).astype(np.int8)])


def from_bytes(rows: NDArray[np.int8]) -> NDArray[np.float32]:
    return np.asarray(rows[:, 4:] * rows[:, :4].copy().view("<f4"), np.float32)


def _stages(archive: ZipFile, tower: str, threads: int) -> list[Stage]:
    names = [name for name in archive.namelist() if name.startswith(f"{tower}/") and name.endswith(".onnx")]
    return load_stages(map(archive.read, names), threads=threads)


def _array(archive: ZipFile, name: str) -> NDArray[Any]:
    return np.asarray(np.load(BytesIO(archive.read(f"{name}.npy"))))
