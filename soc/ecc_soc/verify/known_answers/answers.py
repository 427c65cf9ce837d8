"""A core's known answers: those of its sets' records, and of its tables, hashes and key store."""

import hashlib
import hmac
from collections.abc import Iterator

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from ecc_core import Command, Configuration, Outcome
from ecc_core.abi import Usage
from ecc_core.abi.sets import Run
from ecc_core.programs.curve25519.parameters import LOAD as LOAD_25519

from ... import registers
from ...driver.transports.batch import Write
from ..selftest.check import MESSAGE, fixed_bytes
from .own import own_answers
from .queue import queue_answer
from .samples import toy_of
from .steps import FIXED_CYCLES, Answer, Expect, Step, expect_number, run_command, until

_RANDOM_BITS = 64


def known_answers(core: Configuration) -> list[Answer]:
    """The known answers for a core that has just been reset, in the order in which to run them."""
    identity = [
        Expect(registers.ID.address, registers.IDENTITY),
        Expect(registers.MAX_BITS.address, max(kind.max_bits for kind in core.kinds)),
        until(registers.STATUS, registers.BUSY, 0, FIXED_CYCLES),
    ]
    # The model of a user's commands starts from the reset, so those come first.
    answers = [Answer("the reset", identity), *own_answers(core.kinds[0])]
    for kind in core.kinds:
        answers += _of_sets(kind, is_alone=len(core.kinds) == 1)
        if core.has_queue and (answer := queue_answer(core, kind)):
            answers.append(answer)
    if core.key_slots:
        answers.append(_stored_key(core))
    if core.has_drbg:
        answers.append(_random(core))
    if core.has_sha2:
        answers += [_hash("sha256", key=b""), _hash("sha512", key=b"key")]
    return answers


def _of_sets(core: Configuration, *, is_alone: bool) -> Iterator[Answer]:
    """Beside other kinds of core, one of those may take what this one would refuse."""
    for each in core.command_sets:
        bits = core.max_bits if each.wide else core.curve_limit
        for known in each.answers(bits, core.hardened, core.fixed_curve):
            if is_alone or all(run.outcome is not Outcome.OTHER_CURVE for run in known.runs):
                yield Answer(known.name, _steps(core, *known.runs))
    if core.large_tables and core.supports(Command.BUILD_TABLE):
        yield _table(core)


def _steps(core: Configuration, *runs: Run) -> list[Step]:
    return [step for run in runs for step in run_command(core, run)]


def _table(core: Configuration) -> Answer:
    """A public key by the bank of tables, which no other answer reaches."""
    toy = toy_of(core)
    build = Run(Command.BUILD_TABLE.definition, toy.size)
    product = Run(Command.PUBLIC_KEY.definition, toy.size, {"key": toy.key}, toy.public_key)
    return Answer("a public key by the table", _steps(core, toy.load, build, product))


def _stored_key(core: Configuration) -> Answer:
    """Imports a key. Its agreement with the generator is its public key."""
    if core.supports(Command.LOAD_CURVE):
        toy = toy_of(core)
        load, key, public_key, generator = toy.load, toy.key, toy.public_key, toy.generator
    else:
        load, private = LOAD_25519, fixed_bytes("key", LOAD_25519.size // 8)
        public = X25519PrivateKey.from_private_bytes(private).public_key().public_bytes_raw()
        key, u = (int.from_bytes(each, "little") for each in (private, public))
        public_key, generator = {"result_x": u}, {"x": 9, "y": 0}
    usage = next(field for field in registers.KEY_OPTIONS.fields if field.name == "usage")
    shared = {"result": public_key["result_x"]}
    steps = _steps(
        core,
        load,
        Run(Command.IMPORT_KEY.definition, load.size, {"key": key}, public_key),
        Run(Command.AGREE_STORED.definition, load.size, generator, shared),
        Run(Command.DESTROY_KEY.definition, load.size),
    )
    choice = Write(registers.KEY_OPTIONS.address, [Usage.AGREE << usage.low])
    return Answer("a stored key", [choice, *steps, Expect(registers.KEYS_USED.address, 0)])


def _random(core: Configuration) -> Answer:
    """Draws random bytes. They depend on the noise, so the check is only that they are not X."""
    steps = _steps(core, Run(Command.RANDOM.definition, _RANDOM_BITS))
    result = registers.slot_address(Command.RANDOM.definition.outputs["result"])
    return Answer("the random generator", [*steps, Expect(result, 0, mask=0)])


def _hash(name: str, *, key: bytes) -> Answer:
    """Returns the known answer for a digest or, with a key, for an HMAC."""
    digest = hmac.digest(key, MESSAGE, name) if key else hashlib.new(name, MESSAGE).digest()
    choice = registers.HASH_ALGORITHMS.index(name) | bool(key) << registers.HASH_HMAC.low
    steps = [
        until(registers.HASH_STATUS, registers.HASH_READY, 1, FIXED_CYCLES),
        Write(registers.HASH_START.address, [choice]),
        Write(registers.HASH_KEY.address, list(key), fixed=True),
        Write(registers.HASH_BYTE.address, list(MESSAGE), fixed=True),
        Write(registers.HASH_FINISH.address, [1]),
        until(registers.HASH_STATUS, registers.HASH_DONE, 1, FIXED_CYCLES),
        *expect_number(
            registers.HASH_DIGEST.address, int.from_bytes(digest, "little"), 8 * len(digest)
        ),
    ]
    return Answer(f"{'HMAC-' * bool(key)}SHA-{name.removeprefix('sha')}", steps)
