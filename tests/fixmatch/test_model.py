import pytest
import torch

from espnet_ext.attention.network import build_model
from espnet_ext.attention.recognize import recognize
from espnet_ext.features.augment import SpectralAugment
from espnet_ext.features.kinds.log_mel import LogMelFeatures
from espnet_ext.fixmatch.collapse import signs_of_collapse
from espnet_ext.fixmatch.config import FixMatchConfig
from espnet_ext.fixmatch.model import FixMatchModel
from espnet_ext.search.beam import BeamOptions
from espnet_ext.text.tokens import TokenConfig

TOKENIZER = TokenConfig().learn(["abc d"])
BLOCKS = {"attention_heads": 2, "linear_units": 8, "num_blocks": 1}
LAYOUTS = {
    "lstm": (
        "blstm",
        {"num_layers": 2, "hidden_size": 4, "output_size": 8, "dropout": 0.0},
        "attention_lstm",
        {"hidden_size": 8, "dropout": 0.0},
    ),
    "conformer": (
        "conformer",
        BLOCKS | {"output_size": 8, "cnn_module_kernel": 5},
        "transformer",
        BLOCKS,
    ),
    "transformer": ("transformer", BLOCKS | {"output_size": 8}, "rnn", {"hidden_size": 8}),
}


def new_model(kind="lstm", specaug=None, ctc_weight=0.0, **settings):
    layout = dict(zip(("encoder", "encoder_conf", "decoder", "decoder_conf"), LAYOUTS[kind]))
    layout["model_conf"] = {"ctc_weight": ctc_weight}
    model = build_model(
        layout,
        TOKENIZER,
        LogMelFeatures(num_bins=12),
        lambda **parts: FixMatchModel(FixMatchConfig(**settings), 100, **parts),
        specaug,
    )
    model.start_teacher()
    return model


@pytest.fixture
def batch():
    return {
        "speech": torch.randn(2, 40, 12),
        "speech_lengths": torch.tensor([40, 31]),
        "text": torch.tensor([[2, 3, 4], [5, 0, 0]]),
        "text_lengths": torch.tensor([3, 1]),
        "unlabelled": torch.randn(3, 50, 12),
        "unlabelled_lengths": torch.tensor([33, 50, 20]),
        "prefix": torch.tensor([[2, 3, 4, 5], [6, 2, 0, 0], [0, 0, 0, 0]]),
        "prefix_lengths": torch.tensor([4, 2, 0]),
        "weak": 5 * torch.randn(3, 50, 12),
    }


def test_the_loss_is_the_papers_token_by_token(batch):
    model = new_model(weight=0.3)
    model.decoder.output.weight.data *= 20

    def next_token(view, index, position):
        frames = batch[view][index, None, : batch["unlabelled_lengths"][index]]
        fed = torch.tensor([[model.sos, *batch["prefix"][index, :position]]])
        memory = model.encode(frames, torch.tensor([frames.shape[1]]))
        return model.decoder(*memory, fed, torch.tensor([position + 1]))[0][0, -1].softmax(0)

    places = [(index, position) for index, size in enumerate([5, 3]) for position in range(size)]
    taught = [next_token("weak", *place).detach().max(0) for place in places]
    threshold = sum(sorted(best for best, _ in taught)[2:4]) / 2
    wanted = sum(
        -next_token("unlabelled", *place)[label].log()
        for place, (best, label) in zip(places, taught)
        if best > threshold
    ) / len(places)
    labelled = model(*list(batch.values())[:4])[0]
    model.confidence.fill_(threshold)
    loss, stats, _ = model(**batch)
    assert (stats["accepted"].item(), stats["empty"].item()) == pytest.approx((5 / 8, 1 / 3))
    torch.testing.assert_close(loss, labelled + 0.3 * wanted)
    weight = model.encoder.enc[0].bt0.weight  # nothing flows back through the weak view
    gradients = (torch.autograd.grad(each, weight) for each in (loss, labelled + 0.3 * wanted))
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("kind", LAYOUTS)
@pytest.mark.parametrize("threshold", [0.0, 1.0])
def test_any_network_learns_from_both_branches_and_leaves_the_batch_alone(batch, kind, threshold):
    model = new_model(kind, SpectralAugment(), 0.4, threshold=threshold, ctc_consistency=True)
    del batch["weak"]
    before = {name: value.clone() for name, value in batch.items()}
    loss, stats, _ = model(**batch)
    loss.backward()
    assert stats["accepted"] == 1 - threshold and model.training
    assert (stats["loss_unlabelled"] > 0) == (threshold == 0)
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
    torch.testing.assert_close(batch, before)


@pytest.mark.parametrize("kind", LAYOUTS)
def test_an_utterance_is_recognised_the_same_in_any_batch(kind):
    model, options = new_model(kind, ctc_weight=0.4).eval(), BeamOptions(3, 0.4)
    utterances = [torch.randn(size, 12) for size in (30, 61, 3, 17)]
    together = [best for (best,) in recognize(model, utterances, options)]
    alone = [recognize(model, [each], options)[0][0] for each in utterances]
    assert [each.score for each in together] == pytest.approx([x.score for x in alone], abs=1e-4)
    assert together[2].tokens == [] and together[1].score < 0


def test_the_teacher_is_the_moving_average_and_labels_in_the_students_place(batch):
    model = new_model(ema_decay=0.75, threshold=0.0)
    old = model.decoder.output.bias.detach().clone()
    model.decoder.output.bias.data[2] += 400
    model.update_teacher(0.75)
    torch.testing.assert_close(model.teacher.decoder.output.bias[2], old[2] + 100)
    model.decoder.output.bias.data[3] += 900
    stats = model(**batch)[1]
    assert (stats["agreement"], stats["commonest"]) == (0, 1)
    assert signs_of_collapse({name: float(x) for name, x in stats.items() if x is not None}) == [
        "100% of the pseudo-labels are the same token"
    ]


def test_an_adaptive_threshold_finds_the_models_confidence(batch):
    model = new_model(threshold=0.4, adaptive_threshold=True)
    with torch.no_grad():
        accepted = [model(**batch)[1]["accepted"] for _ in range(250)]
    assert accepted[0] == 0 < accepted[-1] < 1


def test_a_prefix_that_the_ctc_branch_does_not_hear_teaches_nothing(batch):
    model = new_model(ctc_weight=0.5, threshold=0.0, ctc_consistency=True)
    batch["unlabelled_lengths"][0] = 8  # two frames for four tokens
    loss, stats, _ = model(**batch)
    loss.backward()
    assert stats["accepted"] == 3 / 8 and model.ctc.ctc_lo.weight.grad.isfinite().all()


@pytest.mark.parametrize("weak_view", ["none", "specaug"])
def test_a_batch_without_any_prefix_has_a_finite_loss(batch, weak_view):
    batch |= {"prefix": batch["prefix"][:, :0], "prefix_lengths": 0 * batch["prefix_lengths"]}
    model = new_model(ctc_weight=0.5, weak_view=weak_view, ctc_consistency=True)
    assert model(**batch)[0].isfinite()
