"""Real speech for the losses: data, features, small models, training and decoding.

task = DigitStrings()
model = train(task).model  # or pretrained("rnnt")
evaluate(model, task.held_out).wer
"""

from ..decoding.ctc_prefix import CTCPrefix
from . import adapters
from .attention import Attended, AttentionDecoder
from .checkpoint import (
    CheckpointError,
    check_writable,
    load_checkpoint,
    pretrained,
    save_checkpoint,
)
from .corpora.audio import read_audio, read_features
from .corpora.clips import Clip, load_clip
from .corpora.corpus import Batch, Task, Utterance, Word, collate
from .corpora.digits import DIGIT_NAMES, DigitStrings, Recording, load_recordings
from .corpora.features import (
    FeatureSettings,
    cepstrum,
    mel_frequencies,
    mel_spectrogram,
    mfcc,
    reconstructed_spectrogram,
)
from .corpora.masking import mask_frequency, mask_time
from .corpora.pieces import WordPieces
from .corpora.vocabulary import Vocabulary
from .described import Described
from .measuring.alignment import Alignment, force_align, inspect_utterance
from .measuring.evaluation import ErrorRates, Evaluation, error_rates, evaluate, evaluate_terms
from .measuring.latency import EmissionDelay, WordDelay, emission_delay
from .measuring.subtitles import as_ctm, as_srt, as_vtt
from .measuring.words import TimedWord
from .models.bat import BATSettings, BoundaryAwareTransducer, CIFAlignment, CIFWeights
from .models.ctc import CTCRecogniser
from .models.joint import JointRecogniser, JointSettings
from .models.multiblank import MultiblankMoves, MultiblankSettings, MultiblankTransducer
from .models.recogniser import Decoded, ModelSettings, Recogniser
from .models.tdt import TDTMoves, TDTSettings, TDTTransducer
from .models.transducer import RNNTSettings, Transducer
from .moves import Move, Moves
from .networks import Encoder, Joiner, Predictor
from .pruned import PrunedSettings, PrunedTransducer, SimpleLogits
from .recipes import PRETRAINED, RECIPES, settings_for
from .searches.ctc import CTCGreedyResult, ctc_beam_search, ctc_greedy_search
from .searches.hypotheses import Hypothesis
from .searches.joint import joint_search
from .searches.transducer import GreedyResult, GreedyStep, beam_search, greedy_search
from .training.loop import TrainingRun, train
from .training.own_speech import ManifestTask
from .training.processes import process_group
from .training.sentences import Sentences

__all__ = [
    "Alignment",
    "Attended",
    "AttentionDecoder",
    "BATSettings",
    "Batch",
    "BoundaryAwareTransducer",
    "CIFAlignment",
    "CIFWeights",
    "CTCGreedyResult",
    "CTCPrefix",
    "CTCRecogniser",
    "CheckpointError",
    "Clip",
    "DIGIT_NAMES",
    "Decoded",
    "Described",
    "DigitStrings",
    "EmissionDelay",
    "Encoder",
    "ErrorRates",
    "Evaluation",
    "FeatureSettings",
    "GreedyResult",
    "GreedyStep",
    "Hypothesis",
    "Joiner",
    "JointRecogniser",
    "JointSettings",
    "ManifestTask",
    "ModelSettings",
    "Move",
    "Moves",
    "MultiblankMoves",
    "MultiblankSettings",
    "MultiblankTransducer",
    "PRETRAINED",
    "Predictor",
    "PrunedSettings",
    "PrunedTransducer",
    "RECIPES",
    "RNNTSettings",
    "Recogniser",
    "Recording",
    "Sentences",
    "SimpleLogits",
    "TDTMoves",
    "TDTSettings",
    "TDTTransducer",
    "Task",
    "TimedWord",
    "TrainingRun",
    "Transducer",
    "Utterance",
    "Vocabulary",
    "Word",
    "WordDelay",
    "WordPieces",
    "adapters",
    "as_ctm",
    "as_srt",
    "as_vtt",
    "beam_search",
    "cepstrum",
    "check_writable",
    "collate",
    "ctc_beam_search",
    "ctc_greedy_search",
    "emission_delay",
    "error_rates",
    "evaluate",
    "evaluate_terms",
    "force_align",
    "greedy_search",
    "inspect_utterance",
    "joint_search",
    "load_checkpoint",
    "load_clip",
    "load_recordings",
    "mask_frequency",
    "mask_time",
    "mel_frequencies",
    "mel_spectrogram",
    "mfcc",
    "pretrained",
    "process_group",
    "read_audio",
    "read_features",
    "reconstructed_spectrogram",
    "save_checkpoint",
    "settings_for",
    "train",
]
