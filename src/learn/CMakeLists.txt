find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)

spinodal_component(learn)
target_link_libraries(spinodal_learn PUBLIC spinodal_model PRIVATE Eigen3::Eigen hwy::hwy)
