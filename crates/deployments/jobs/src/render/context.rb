# frozen_string_literal: true

# What a template can call. The names and their behaviour are those that BOSH gives its templates.

require 'json'
require 'ostruct'
require 'shellwords'

# Templates count on the director having loaded these.
{ Base64: 'base64', Digest: 'digest', IPAddr: 'ipaddr', OpenSSL: 'openssl', SecureRandom: 'securerandom',
  Set: 'set', URI: 'uri', YAML: 'yaml' }.each { |name, library| autoload(name, library) }

# They also count on these methods, which the director gets from its libraries.
class Object
  def blank?
    return match?(/\A[[:space:]]*\z/) if is_a?(String)

    respond_to?(:empty?) ? empty? : !self
  end

  def present? = !blank?
  def presence = (self if present?)
  def to_yaml(options = {}) = YAML.dump(self, options)
end

# Keeps our names apart from those that templates define.
module Vmuster
  # A mistake whose message holds names but no values.
  class Mistake < StandardError
    attr_reader :hint

    def initialize(message, hint = '')
      super(message)
      @hint = hint
    end
  end

  # Marks an exception that a template raised on purpose.
  module Deliberate; end

  # Each template gets its own copy of what it could change.
  def self.copy(data) = Marshal.load(Marshal.dump(data))

  # Maps as objects, at any depth.
  class Record < OpenStruct
    def self.of(data)
      case data
      when Hash then new(data.transform_values { |value| Record.of(value) })
      when Array then data.map { |item| Record.of(item) }
      else data.dup
      end
    end

    # OpenStruct would define two methods for each key, which takes longer than most templates do. It needs them only
    # for keys that are methods already.
    def initialize(table = {})
      super()
      table.each do |key, value|
        is_method = Record.method_defined?(key) || Record.private_method_defined?(key)
        is_method ? self[key] = value : @table[key.to_sym] = value
      end
    end

    def method_missing(name, *arguments) = arguments.empty? ? @table[name] : super
    def respond_to_missing?(name, *) = @table.key?(name) || super

    # Templates list an instance's networks with `spec.networks.methods(false)`.
    def methods(*all) = all == [false] ? to_h.keys : super
  end

  # `spec`. Its large parts are made only for a template that may read them.
  class Spec < Record
    def initialize(instance, job)
      super(instance.merge(job.slice('job', 'release')).transform_values { |value| Record.of(value) })
      @job = job
    end

    def properties = @table[:properties] ||= Record.of(@job['properties'])
    def links = @links ||= Record.of(@job['links'])

    %i[[] dig each_pair to_h marshal_dump].each do |reader|
      define_method(reader) do |*arguments, &block|
        properties
        super(*arguments, &block)
      end
    end
  end

  # What follows `if_p` or `if_link`. It has an owner if no branch has run yet.
  class Otherwise
    def initialize(owner = nil)
      @owner = owner
    end

    def else = (yield if @owner)
    def else_if_p(...) = @owner ? @owner.if_p(...) : self
    def else_if_link(...) = @owner ? @owner.if_link(...) : self
  end

  # `p` and `if_p`, for whatever has `@data['properties']`.
  module Properties
    def raw_properties = @raw_properties ||= Vmuster.copy(@data['properties'] || {})

    def p(names, *default)
      value = Array(names).map { |name| property(name) }.compact.first
      return value unless value.nil?
      return default.first unless default.empty?

      Kernel.raise Mistake.new("the property `#{Array(names).join('` or `')}` has no value", property_hint)
    end

    def if_p(*names)
      values = names.map { |name| property(name) }
      return Otherwise.new(self) if values.include?(nil)

      yield(*values)
      Otherwise.new
    end

    def inspect = "#<#{self.class.name}>"

    private

    # Most properties are scalars, for which not all of them need to be copied.
    def property(name)
      value = look_up(@raw_properties || @data['properties'], name)
      return value if @raw_properties
      return look_up(raw_properties, name) if value.is_a?(Enumerable)

      (@scalars ||= {})[name] ||= value.dup
    end

    def look_up(all, name) = name.split('.').reduce(all) { |map, key| map[key] if map.is_a?(Hash) }
    def property_hint = 'set it on the job that provides the link, whose spec must list it among the link\'s properties'
  end

  # An instance as a link shows it. It is made once and shared by all consumers.
  class Member
    include Properties

    def initialize(data)
      @data = data
    end

    %w[name id index az availability_zone az_index address bootstrap].each do |field|
      define_method(field) { @data[field].dup }
    end

    def raw_properties = Vmuster.copy(@data['properties'])
    alias properties raw_properties
  end

  # What `link` returns.
  class Link
    include Properties
    alias properties raw_properties

    def initialize(data)
      @data = data
    end

    def instances = @instances ||= @data['instances'].dup

    def address(criteria = {})
      return @data['address'].dup if @data['address']

      chosen = instances_in(criteria[:azs] || criteria['azs'])
      return chosen.first.address if chosen.one?

      Kernel.raise Mistake.new("one `address` for a link of #{chosen.size} instances needs BOSH DNS",
                               'use `instances.map(&:address)`, or write the link out by hand with an `address`')
    end

    private

    def instances_in(zones) = zones ? instances.select { |instance| zones.include?(instance.az) } : instances
  end

  # The `self` of a template. It builds nothing that the template does not ask for.
  class Context
    include Properties

    def initialize(instance, job)
      @instance = instance
      @data = job
    end

    def name = @instance['name'].dup
    def index = @instance['index']
    def properties = @properties ||= Record.of(@data['properties'])
    def spec = @spec ||= Spec.new(@instance, @data)

    def link(name)
      return Link.new(@data['links'][name]) if @data['links'].key?(name)

      Kernel.raise Mistake.new("the job has no link `#{name}`",
                               'list it under `consumes` in the spec, and read an optional link with `if_link`')
    end

    def if_link(name)
      return Otherwise.new(self) unless @data['links'].key?(name)

      yield link(name)
      Otherwise.new
    end

    private

    def property_hint = 'set it in the job\'s `properties`; the job\'s spec must declare it'

    def raise(...)
      super
    rescue StandardError => e
      super(e.extend(Deliberate))
    end
    alias fail raise
  end
end
