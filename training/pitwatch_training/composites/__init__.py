"""Objects put into training pictures, for labels that real pictures lack or rarely show."""

from collections.abc import Callable

from pitwatch_training.composites.belts import BeltInPerspective, LargeRocks
from pitwatch_training.composites.dark_helmets import darken_helmets
from pitwatch_training.composites.disguises import Disguise
from pitwatch_training.composites.flames import Flames
from pitwatch_training.composites.night import light_at_night
from pitwatch_training.composites.pasting import Compositor, Stock, any_way_up, tilted
from pitwatch_training.composites.plumes import raise_dust, raise_plume
from pitwatch_training.composites.self_rescuers import wear_self_rescuers

COMPOSITES: dict[str, Callable[[Stock], Compositor]] = {
    "any_way_up": lambda _: any_way_up,
    "tilted": lambda _: tilted,
    "self_rescuers": lambda _: wear_self_rescuers,
    "dark_helmets": lambda _: darken_helmets,
    "flames": Flames,
    "plumes": lambda _: raise_plume,
    "disguised": Disguise,
    "dust": lambda _: raise_dust,
    "lit_at_night": lambda _: light_at_night,
    "large_rocks": LargeRocks,
    "belt_in_perspective": BeltInPerspective,
}
