spinodal_component(exchange)
    target_link_libraries(spinodal_exchange PUBLIC spinodal_learn spinodal_store PRIVATE Boost::headers)
