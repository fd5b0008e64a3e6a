"""Engine code for games. The folders here, and all that is written from them, are MIT-licensed."""
