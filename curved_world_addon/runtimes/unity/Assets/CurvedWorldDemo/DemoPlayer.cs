using UnityEngine;

namespace CurvedWorld.Demo
{
    /// <summary>An ordinary third-person character. It runs on the flat level, and knows nothing of the warp.</summary>
    [RequireComponent(typeof(CharacterController))]
    public sealed class DemoPlayer : MonoBehaviour
    {
        const float Gravity = 22, Acceleration = 60, MouseDegrees = 2, ArmLength = 5, LensRadius = 0.3f;

        public float speed = 9, sprintSpeed = 24, jumpSpeed = 8;
        public Transform head, eye, body;
        public Transform[] limbs;

        CharacterController controller;
        Vector3 run;
        float rise, yaw, pitch = 12, stride;

        /// <summary>Puts it somewhere, at rest.</summary>
        public void Place(Vector3 position)
        {
            (transform.position, run, rise) = (position, Vector3.zero, 0);
            Physics.SyncTransforms();
        }

        void Awake() => controller = GetComponent<CharacterController>();

        void Update()
        {
            Look();
            Move();
            float pace = run.magnitude / speed;
            stride += controller.isGrounded ? 12 * Mathf.Sqrt(pace) * Time.deltaTime : 0;
            for (int i = 0; i < limbs.Length; i++)
                limbs[i].localRotation = Quaternion.Euler(45 * Mathf.Clamp(pace, 0, 1) * Mathf.Sin(stride + Mathf.PI * i), 0, 0);
            bool isBlocked = Physics.SphereCast(head.position, LensRadius, -head.forward, out RaycastHit hit, ArmLength);
            eye.localPosition = Vector3.forward * -Mathf.Clamp(isBlocked ? hit.distance : ArmLength, LensRadius, ArmLength);
        }

        void Look()
        {
            if (Input.GetMouseButtonDown(0))
                Cursor.lockState = CursorLockMode.Locked;
            if (Input.GetKeyDown(KeyCode.Escape))
                Cursor.lockState = CursorLockMode.None;
            if (Cursor.lockState == CursorLockMode.Locked)
            {
                yaw += Input.GetAxis("Mouse X") * MouseDegrees;
                pitch = Mathf.Clamp(pitch - Input.GetAxis("Mouse Y") * MouseDegrees, -20, 40);
            }
            head.localRotation = Quaternion.Euler(pitch, yaw, 0);
        }

        void Move()
        {
            Vector3 wish = Quaternion.Euler(0, yaw, 0) * Vector3.ClampMagnitude(new Vector3(Input.GetAxisRaw("Horizontal"), 0, Input.GetAxisRaw("Vertical")), 1);
            run = Vector3.MoveTowards(run, wish * (Input.GetKey(KeyCode.LeftShift) ? sprintSpeed : speed), Acceleration * Time.deltaTime);
            bool isStanding = controller.isGrounded && rise <= 0;
            if (isStanding && Input.GetButtonDown("Jump"))
                (rise, isStanding) = (jumpSpeed, false);
            rise = isStanding ? 0 : rise - Gravity * Time.deltaTime;
            // On the ground it presses down as fast as it runs, which keeps it on a slope.
            controller.Move((run + Vector3.up * (isStanding ? -1 - run.magnitude : rise)) * Time.deltaTime);
            if (wish != Vector3.zero)
                body.rotation = Quaternion.Slerp(body.rotation, Quaternion.LookRotation(wish), 12 * Time.deltaTime);
        }
    }
}
