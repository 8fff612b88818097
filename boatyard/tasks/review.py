"""What a kind can say about a change to one of its resources, from its `review` hook.

Each concern is a text. Its class tells the engine what to do with it.

`OpenPort` and `PublicAddress` become the risk `opens-port`, and `Grant` becomes `widens-policy`.
`PublicAddress` and `Grant` are no risk in a new cluster.
"""


class Concern(str):
    """The base of all that `review` yields."""


class OpenPort(Concern):
    """Traffic that the task lets in from the internet, such as `tcp 22 from 0.0.0.0/0`.

    Yield every one, new or not. The engine compares them with those of the existing resource.
    """


class PublicAddress(Concern):
    """The change gives a public address to what had none, which no firewall rule shows."""


class Grant(Concern):
    """How the change widens someone's access, beyond what the task's `POLICY` fields say."""


class Refusal(Concern):
    """Why the plan must stop, and the fix. From `review`, it stops only an update in place."""


BECOMES_PUBLIC = PublicAddress(
    "it adds a public address, so the internet can reach what the firewall lets in"
)
