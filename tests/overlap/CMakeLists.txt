foreach(name collectives forms forms_sm90 gemm_sm90)
  culaunch_register(overlap.${name} COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py ON sim gpu)
endforeach()
culaunch_register(overlap.checked COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/checked_test.py ON sim
  LABELS thorough)
culaunch_test(refusal ON sim gpu ENVIRONMENT CUDA_DEVICE_MAX_CONNECTIONS=32)
foreach(headers Builtin Nvshmem)
  string(TOLOWER ${headers} name)
  culaunch_register(overlap.compile_${name}
    COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/compile_test.py ${headers})
endforeach()
set_property(TEST overlap.forms.sim overlap.forms_sm90.sim overlap.gemm_sm90.sim overlap.compile_builtin
  APPEND PROPERTY LABELS long)
