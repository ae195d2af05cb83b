"""Name photos with the face_recognition package, as its own examples do; print ms a photo."""

import sys
import time

import face_recognition

known = face_recognition.face_encodings(face_recognition.load_image_file(sys.argv[1]))
start_s = time.perf_counter()
for photo in sys.argv[1:]:
    for encoding in face_recognition.face_encodings(face_recognition.load_image_file(photo)):
        face_recognition.compare_faces(known, encoding)
print(1000 * (time.perf_counter() - start_s) / len(sys.argv[1:]))
