"""Show a running head, its camera and its cortex in RViz."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from retina_ros.share import share_directory


def generate_launch_description() -> LaunchDescription:
    """Describe robot_state_publisher and RViz, with TF kept within the rig's namespace."""
    share, namespace = share_directory(), LaunchConfiguration("namespace")
    urdf = ParameterValue((share / "urdf" / "head.urdf").read_text("utf-8"), value_type=str)
    own_tf = [("/tf", "tf"), ("/tf_static", "tf_static")]
    return LaunchDescription(
        [
            DeclareLaunchArgument("namespace", default_value="/", description="The rig's"),
            Node(
                package="robot_state_publisher",
                executable="robot_state_publisher",
                namespace=namespace,
                parameters=[{"robot_description": urdf}],
                remappings=[("joint_states", "pan_tilt/joint_states"), *own_tf],
            ),
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=namespace,
                arguments=["-d", str(share / "config" / "head.rviz")],
                remappings=own_tf,
                on_exit=Shutdown(),
            ),
        ]
    )
