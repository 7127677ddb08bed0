import numpy as np

from pitwatch.marking import mark
from pitwatch.pictures import Size


def marked(zone):
    corners = [(0.2, 0.2), (0.8, 0.2), (0.8, 0.8)]
    return mark(np.zeros((180, 320, 3), np.uint8), Size(320, 180), [], {zone: corners})


def test_each_chinese_name_is_drawn_as_itself():
    names = ("3101 工作面", "3101 回风巷", "3101 矸石仓", "3101 ???", "3101 □□□", "3101")
    assert len({marked(name).tobytes() for name in names}) == len(names)


def test_a_letter_that_the_font_lacks_is_drawn_as_a_box():
    assert np.array_equal(marked("東翼 \udcff"), marked("□翼 □"))
