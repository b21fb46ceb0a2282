"""What the peers' scripts share: a response file as a 0/1 matrix and a focal indicator."""

import pandas as pd


def read(path, key=None):
    frame = pd.read_csv(path)
    items = frame.drop(columns=["id", "group"])
    if key:
        answers = pd.read_csv(key).set_index("item")["key"]
        items = pd.DataFrame({name: items[name].to_numpy() == answers[name] for name in items})
    return items.to_numpy(dtype="int8"), (frame["group"] == "focal").to_numpy(dtype=int)
