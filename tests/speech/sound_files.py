"""Audio files for the tests, written by PyAV."""

import io
from fractions import Fraction

import av
import numpy as np
import soxr

from rnnt_edu.speech import load_clip


class Pipe(io.BytesIO):
    """A writer cannot go back in it to fill in the lengths."""

    def seekable(self):
        return False

    seek = tell = None


def encode(samples, rate, kind="wav", codec="pcm_s16le", *, live=False, video=0, at=None, **muxer):
    """The contents of a file, for samples (N,) or (channels, N) in [-1, 1].

    `video` adds that many seconds of pictures. `at` maps a sample's number to its timestamp.
    """
    samples = np.atleast_2d(np.asarray(samples, np.float32))
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[len(samples)]
    file = Pipe() if live else io.BytesIO()
    with av.open(file, "w", format=kind, container_options=muxer) as container:
        pictures = video and container.add_stream("mpeg4", rate=1, width=32, height=32)
        stream = container.add_stream(codec, rate=rate, layout=layout)
        container.start_encoding()
        if video:
            black = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), format="rgb24")
            for second in range(video):
                black.pts = second
                container.mux(pictures.encode(black))
            container.mux(pictures.encode())
        for start in range(0, samples.shape[1], 1000):
            block = samples[:, start : start + 1000].T.reshape(1, -1).copy()
            frame = av.AudioFrame.from_ndarray(block, format="flt", layout=layout)
            frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
            frame.pts = at(start) if at else start
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file.getvalue()


def spoken(*digits, rate=8000, channels=1):
    """Samples (channels, N) of those digits."""
    return np.tile(soxr.resample(load_clip(*digits).samples.numpy(), 8000, rate), (channels, 1))
