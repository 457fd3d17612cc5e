spinodal_component(model)
target_link_libraries(spinodal_model PUBLIC spinodal_numerics PRIVATE Boost::headers)
