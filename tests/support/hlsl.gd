extends SceneTree
## Runs the compute jobs in jobs.json, and writes each one's results to a file. See hlsl.py.

var _device: RenderingDevice
var _shaders := {}


func _initialize() -> void:
	_device = RenderingServer.create_local_rendering_device()
	var jobs: Array = JSON.parse_string(FileAccess.get_file_as_string("res://jobs.json"))
	for number in jobs.size():
		FileAccess.open("res://%d.out" % number, FileAccess.WRITE).store_buffer(_run(jobs[number]))
	quit()


func _run(job: Dictionary) -> PackedByteArray:
	if job.program not in _shaders:
		var code := RDShaderSPIRV.new()
		code.bytecode_compute = FileAccess.get_file_as_bytes(job.program)
		var made := _device.shader_create_from_spirv(code)
		_shaders[job.program] = [made, _device.compute_pipeline_create(made)]
	var uniforms: Array[RDUniform] = []
	var rows: RID
	for given: Dictionary in job.resources:
		uniforms.append(_uniform(given))
		if given.kind == "rows":
			rows = uniforms[-1].get_ids()[0]
	var bound := _device.uniform_set_create(uniforms, _shaders[job.program][0], 0)
	var list := _device.compute_list_begin()
	_device.compute_list_bind_compute_pipeline(list, _shaders[job.program][1])
	_device.compute_list_bind_uniform_set(list, bound, 0)
	_device.compute_list_dispatch(list, job.count, 1, 1)
	_device.compute_list_end()
	_device.submit()
	_device.sync()
	return _device.buffer_get_data(rows)


func _uniform(given: Dictionary) -> RDUniform:
	var uniform := RDUniform.new()
	uniform.binding = given.binding
	var data: Array[PackedByteArray] = []
	data.assign(given.data.map(func(text: String) -> PackedByteArray: return text.hex_decode()))
	match given.kind:
		"rows":
			uniform.uniform_type = RenderingDevice.UNIFORM_TYPE_STORAGE_BUFFER
			uniform.add_id(_device.storage_buffer_create(data[0].size(), data[0]))
		"numbers":
			uniform.uniform_type = RenderingDevice.UNIFORM_TYPE_UNIFORM_BUFFER
			uniform.add_id(_device.uniform_buffer_create(data[0].size(), data[0]))
		"sampler":
			var state := RDSamplerState.new()
			state.mag_filter = RenderingDevice.SAMPLER_FILTER_LINEAR
			state.min_filter = RenderingDevice.SAMPLER_FILTER_LINEAR
			uniform.uniform_type = RenderingDevice.UNIFORM_TYPE_SAMPLER
			uniform.add_id(_device.sampler_create(state))
		_:
			var format := RDTextureFormat.new()
			format.format = RenderingDevice.DATA_FORMAT_R32G32B32A32_SFLOAT
			format.usage_bits = RenderingDevice.TEXTURE_USAGE_SAMPLING_BIT
			format.usage_bits |= RenderingDevice.TEXTURE_USAGE_CAN_UPDATE_BIT
			format.width = given.width
			format.height = given.height
			format.array_layers = data.size()
			if given.kind == "array":
				format.texture_type = RenderingDevice.TEXTURE_TYPE_2D_ARRAY
			uniform.uniform_type = RenderingDevice.UNIFORM_TYPE_TEXTURE
			uniform.add_id(_device.texture_create(format, RDTextureView.new(), data))
	return uniform
