# 3,000 records: WAV files, padded to a second and turned into MFCCs, labelled by their folder.
# After keyword spotting projects on the Speech Commands data.
import tensorflow as tf

WORDS = tf.constant(["down", "go", "no", "stop", "up"])
to_mel = tf.signal.linear_to_mel_weight_matrix(40, 321, 16_000, 20, 4000)


def load(name):
    wave = tf.squeeze(tf.audio.decode_wav(tf.io.read_file(name)).audio, axis=1)
    wave = tf.ensure_shape(tf.concat([wave, tf.zeros([16_000] - tf.shape(wave))], 0), [16_000])
    spectrum = tf.abs(tf.signal.stft(wave, frame_length=640, frame_step=320, fft_length=640))
    cepstra = tf.signal.mfccs_from_log_mel_spectrograms(tf.math.log(tf.tensordot(spectrum, to_mel, 1) + 1e-6))
    return cepstra[:, :10, tf.newaxis], tf.argmax(tf.strings.split(name, "/")[-2] == WORDS)


ds = tf.data.Dataset.list_files("commands/*/*.wav").repeat(75).map(load, 4).batch(32).cache().shuffle(100)
