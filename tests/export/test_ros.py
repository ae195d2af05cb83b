import runpy
import sys
from array import array
from pathlib import Path
from types import SimpleNamespace as Fields

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import sellion


def test_a_face_frame_points_out_of_the_face_in_metres(posed):
    name, translation_m, rotation = sellion.ros_transform(posed(7, at_mm=(100, -50, 600)))
    assert (name, translation_m) == ("face_7", (0.1, -0.05, 0.6))
    axes = Rotation.from_quat(rotation).apply(np.eye(3))
    assert axes == pytest.approx(np.array([[0, 0, -1], [1, 0, 0], [0, -1, 0]]))
    turned_left = Rotation.from_quat(sellion.ros_transform(posed(0, (90, 0, 0))).rotation_xyzw)
    assert turned_left.apply([1, 0, 0]) == pytest.approx([-1, 0, 0])


def test_the_example_node_publishes_faces_through_a_mock_of_ros(monkeypatch, astronaut):
    callbacks, published = {}, []

    class Node:
        def __init__(self, _name):
            self.create_subscription = lambda _, topic, call, __: callbacks.update({topic: call})

    def floats(**values):
        assert all(isinstance(value, float) for value in values.values())  # as ROS insists
        return tuple(values.values())

    modules = {
        "rclpy": Fields(init=lambda: None, spin=lambda _: None),
        "rclpy.node": Fields(Node=Node),
        "rclpy.qos": Fields(QoSProfile=Fields, ReliabilityPolicy=Fields(BEST_EFFORT=2)),
        "geometry_msgs.msg": Fields(
            Quaternion=floats,
            Vector3=floats,
            TransformStamped=lambda **fields: Fields(transform=Fields(), **fields),
        ),
        "sensor_msgs.msg": Fields(CameraInfo=None, Image=None),
        "tf2_ros": Fields(TransformBroadcaster=lambda _: Fields(sendTransform=published.append)),
    }
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    runpy.run_path(str(Path(__file__).parents[2] / "examples/ros2_faces.py"), run_name="__main__")

    matrix, size = np.array([900.0, 0, 250, 0, 900, 260, 0, 0, 1]), {"width": 512, "height": 512}
    distortion = array("d", [-0.1, 0, 0, 0, 0])
    callbacks["camera_info"](Fields(k=matrix, d=distortion, distortion_model="plumb_bob", **size))
    padded = np.pad(astronaut[..., ::-1].reshape(512, -1), ((0, 0), (0, 4)))
    header = Fields(frame_id="camera_optical", stamp=Fields(sec=9, nanosec=5))
    callbacks["image"](
        Fields(header=header, encoding="bgr8", step=1540, data=array("B", padded.tobytes()), **size)
    )
    camera = sellion.Camera(512, 512, 900, 900, 250, 260, tuple(distortion))
    expected = sellion.ros_transform(sellion.Tracker(camera).update(astronaut).faces[0])
    [message] = published
    assert (message.header, message.child_frame_id) == (header, "face_0")
    assert message.transform.translation == pytest.approx(expected.translation_m)
    assert message.transform.rotation == pytest.approx(expected.rotation_xyzw)
