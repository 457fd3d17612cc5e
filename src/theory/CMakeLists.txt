spinodal_component(theory)
target_link_libraries(spinodal_theory PUBLIC spinodal_model PRIVATE Boost::headers Eigen3::Eigen)
