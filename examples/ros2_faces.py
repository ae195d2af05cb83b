"""A ROS 2 node that publishes each face on `image` as the REP-155 frame `face_<id>`.

python ros2_faces.py --ros-args -r image:=/camera/image_raw -r camera_info:=/camera/camera_info
"""

import numpy as np
import rclpy
from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image
from tf2_ros import TransformBroadcaster

import sellion

CHANNELS = {"rgb8": [0, 1, 2], "bgr8": [2, 1, 0], "mono8": [0]}


class Faces(Node):
    def __init__(self):
        super().__init__("sellion_faces")
        self.camera, self.tracker = None, sellion.Tracker()
        self.broadcaster = TransformBroadcaster(self)
        # A queue of one keeps only the newest image, so delay does not build up.
        newest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.create_subscription(CameraInfo, "camera_info", self.on_camera_info, newest)
        self.create_subscription(Image, "image", self.on_image, newest)

    def on_camera_info(self, info):
        fx, _, cx, _, fy, cy = info.k[:6]
        if self.camera is None and fx:  # an uncalibrated camera sends zeros
            is_fisheye = info.distortion_model == "equidistant"
            self.camera = sellion.Camera(
                info.width, info.height, fx, fy, cx, cy, tuple(info.d), is_fisheye
            )
            self.tracker = sellion.Tracker(self.camera)

    def on_image(self, image):
        if (order := CHANNELS.get(image.encoding)) is None:
            raise SystemExit(f"the image is {image.encoding}, not one of {', '.join(CHANNELS)}")
        rows = np.frombuffer(image.data, np.uint8).reshape(image.height, image.step)
        pixels = rows[:, : image.width * len(order)].reshape(image.height, image.width, -1)
        time_s = image.header.stamp.sec + image.header.stamp.nanosec / 1e9
        for face in self.tracker.update(pixels[..., order], time_s).faces:
            child, (x, y, z), (qx, qy, qz, qw) = sellion.ros_transform(face)
            # The image's header names the camera's optical frame, and the time of the exposure.
            message = TransformStamped(header=image.header, child_frame_id=child)
            message.transform.translation = Vector3(x=x, y=y, z=z)
            message.transform.rotation = Quaternion(x=qx, y=qy, z=qz, w=qw)
            self.broadcaster.sendTransform(message)


if __name__ == "__main__":
    rclpy.init()
    rclpy.spin(Faces())
