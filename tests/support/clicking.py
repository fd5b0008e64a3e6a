"""Mouse and keyboard for a real Blender window, started with --enable-event-simulate.

Each step is a generator, which yields to let Blender handle the events and draw.
"""

import time

import bpy

_ROW = 9  # pixels: under half a button


def window():
    return bpy.context.window_manager.windows[0]


def area():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def region(kind="UI"):
    return next(region for region in area().regions if region.type == kind)


def in_view(kind="UI"):
    return bpy.context.temp_override(window=window(), area=area(), region=region(kind))


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        yield


def press(key, x=400, y=400, into=None, **modifiers):
    target = into or window()
    target.event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    yield
    for value in ("PRESS", "RELEASE"):
        target.event_simulate(key, value, x=x, y=y, **modifiers)
    yield
    yield


class TEST_OT_read_buttons(bpy.types.Operator):
    """Blender does not say where its buttons are, but does copy the command of a hovered one."""

    bl_idname = "test.read_buttons"
    bl_label = "Read Buttons"
    found: dict
    left = 0

    def invoke(self, context, _event):
        self.last = None
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context, event):
        if event.type != "F19":
            return {"PASS_THROUGH"}
        with in_view():
            if bpy.ops.ui.copy_python_command_button.poll():
                bpy.ops.ui.copy_python_command_button()
                command = context.window_manager.clipboard.removeprefix("bpy.ops.curved_world.")
                # Between buttons it is still the last one's, so only a change counts.
                if self.last not in (None, command):
                    self.found.setdefault(command, (event.mouse_x, event.mouse_y - _ROW // 2))
                self.last = command
            else:
                self.last = ""
        type(self).left -= 1
        return {"RUNNING_MODAL" if self.left else "FINISHED"}


def buttons(across=(0.3, 0.75)):
    """Where each operator button in view in the sidebar is, by its Python command."""
    reader, side = TEST_OT_read_buttons, region()
    if not reader.is_registered:
        bpy.utils.register_class(reader)
    heights = range(side.y + side.height - _ROW, side.y, -_ROW)
    places = [(side.x + int(share * side.width), y) for share in across for y in heights]
    reader.found, reader.left = {}, len(places)
    with in_view():
        bpy.ops.test.read_buttons("INVOKE_DEFAULT")
    for x, y in places:
        for nudge in (1, 0):  # one move leaves the last button, and the next enters this one
            window().event_simulate("MOUSEMOVE", "NOTHING", x=x + nudge, y=y)
        window().event_simulate("F19", "RELEASE", x=x, y=y)
    yield from until(lambda: not reader.left)
    return reader.found


def click(command, **search):
    """Clicks the sidebar's button, which must be in view with no scrolling."""
    found = yield from buttons(**search)
    assert command in found, f"no {command} among {list(found)}"
    yield from press("LEFTMOUSE", *found[command])


def open_tab(name):
    """Presses N if the sidebar is shut, and clicks down its tabs until this one opens."""
    if not area().spaces.active.show_region_ui:
        yield from press("N")
    yield from until(lambda: region().active_panel_category not in ("", "UNSUPPORTED"))
    side = region()
    for y in range(side.y + side.height - 190, side.y, -50):
        yield from press("LEFTMOUSE", side.x + side.width - 10, y)
        if region().active_panel_category == name:
            return
    raise AssertionError(f"there is no tab {name}")
