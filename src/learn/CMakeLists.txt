find_package(hwy REQUIRED)

spinodal_component(learn)
target_link_libraries(spinodal_learn PUBLIC spinodal_model PRIVATE Eigen3::Eigen hwy::hwy)
