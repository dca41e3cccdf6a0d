"""Answers what Shapescope's own interpreter cannot know of a tf.data script. docs/recording.md has the dialogue."""
