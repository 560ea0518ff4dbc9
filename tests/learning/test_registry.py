"""Networks by kind, and what checkpoints say of them."""

import dataclasses
import warnings

import pytest
import torch

import ludix
from ludix import networks
from ludix.checkpoints import save_checkpoint
from ludix.networks import BuiltInNetwork, FlatNetwork, NetworkSettings, build_network, register_network
from ludix.networks.base import perceptron
from ludix.networks.registry import NETWORKS
from ludix_core.options import option

GAME = ludix.make_game("hexrot")


@dataclasses.dataclass(frozen=True)
class DeepSettings(NetworkSettings):
    depth: int = option(1, "The number of hidden layers.", within=(1, 8))


class Deep(BuiltInNetwork):
    kind, settings_type = "deep", DeepSettings
    forward = FlatNetwork.forward

    def __init__(self, game, width, depth):
        super().__init__(width)
        self.depth = depth
        self.layers = perceptron([game.layout.size, *[width] * depth, game.action_count + 1])


@pytest.fixture
def registered():
    register_network(Deep)
    yield
    del NETWORKS["deep"]


def saved(network):
    save_checkpoint("saved.safetensors", GAME, network, {"steps": 0})
    return ludix.read_checkpoint("saved.safetensors")


def test_a_registered_network_is_rebuilt_from_its_own_settings(registered):
    network = build_network(GAME, 8, "deep", depth=3)
    checkpoint = saved(network)
    assert checkpoint.network == {"kind": "deep", "width": 8, "depth": 3}
    assert checkpoint.ludix_version == ludix.__version__
    loaded = ludix.load_agent(checkpoint.path, GAME).network
    assert type(loaded) is Deep and all(map(torch.equal, loaded.parameters(), network.parameters()))


def test_a_new_kind_that_is_not_registered_is_saved_under_its_kind():
    checkpoint = saved(Deep(GAME, 8, 2))
    assert checkpoint.network == {"kind": "deep", "width": 8, "depth": 2}
    with pytest.raises(ValueError, match="weights for a user's network"):
        ludix.load_agent(checkpoint, GAME)
    assert ludix.load_agent(checkpoint, GAME, network=Deep(GAME, 8, 2)).network.depth == 2


def test_a_users_subclass_of_a_built_in_network_stays_custom():
    class Changed(FlatNetwork):
        pass

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert saved(Changed(GAME, 8)).network["kind"] == "custom"


def test_a_games_default_can_change_without_touching_its_checkpoints(monkeypatch):
    monkeypatch.setitem(networks.DEFAULT_KINDS, "symbolix", ("flat",))
    assert type(build_network(ludix.make_game("symbolix"))) is FlatNetwork
    assert ludix.load_agent("pretrained", "symbolix").network.kind == "symbolix_lines"


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"kind": "dep"}, "did you mean 'deep'"),
        ({"kind": "deep", "depth": 10**9}, "depth must be"),
        ({"kind": "flat", "depth": 2}, "'depth'"),
        ({"kind": "symbolix_lines"}, "plays symbolix, not hexrot"),
    ],
)
def test_a_bad_kind_or_setting_is_refused(registered, settings, reason):
    with pytest.raises(ValueError, match=reason):
        build_network(GAME, **settings)


@pytest.mark.parametrize("kind", ["flat", "custom", "Upper"])
def test_a_kind_that_is_taken_or_could_not_be_found_is_refused(kind):
    with pytest.raises(ValueError, match="kind"):
        register_network(type("Another", (Deep,), {"kind": kind}))
